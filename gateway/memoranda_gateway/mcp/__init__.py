"""The Model Context Protocol, as a mapping onto the same RPCs as REST."""
