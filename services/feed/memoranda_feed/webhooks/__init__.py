"""Sending changes to HTTP endpoints."""
