"""Widening a memory's visibility."""
