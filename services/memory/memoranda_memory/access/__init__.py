"""Tenants, workspaces, their policies, and keys."""
