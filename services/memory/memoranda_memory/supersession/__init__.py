"""Replacing one memory by another, and undoing that."""
