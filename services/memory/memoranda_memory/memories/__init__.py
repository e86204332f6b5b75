"""Writing, reading and updating memories."""
