"""Memories packed for a prompt, and what became of them."""
