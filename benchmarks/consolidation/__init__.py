"""How well, and how fast, memories are consolidated."""
