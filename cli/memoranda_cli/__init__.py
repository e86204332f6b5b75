"""The `memoranda` command and the local stack's supervisor."""
