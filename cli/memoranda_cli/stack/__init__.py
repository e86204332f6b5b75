"""The local stack: starting it, and looking after its data."""
