"""Memoranda beside Hindsight and Mem0."""
