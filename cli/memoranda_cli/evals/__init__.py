"""Retrieval evaluations as a gate."""
