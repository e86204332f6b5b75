"""How a memory is known."""
