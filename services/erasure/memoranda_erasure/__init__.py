"""The erasure service: the ledger, erasure jobs and legal holds."""
