"""Decides from their wording whether two statements say the same thing, conflict, or can both hold."""
