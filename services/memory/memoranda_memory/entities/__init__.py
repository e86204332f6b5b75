"""The people, places and things that memories name."""
