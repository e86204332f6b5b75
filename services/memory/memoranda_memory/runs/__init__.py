"""Runs, their entries, and the episodes that they become."""
