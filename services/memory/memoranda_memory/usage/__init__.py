"""Counting operations and the use of memories, off the hot path."""
