"""Carrying changes from the outbox to the event bus."""
