"""The commands that manage keys and workspaces."""
