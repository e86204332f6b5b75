"""Words and sentences of a text in any script."""
