"""Merges restatements, retires replaced decisions, and gathers procedures and abstractions."""
