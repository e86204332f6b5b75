"""Releasing or rejecting what the screen quarantined."""
