"""The commands that store, recall, review and erase memories."""
