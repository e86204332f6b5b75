"""Carrying out the ledger's entries."""
