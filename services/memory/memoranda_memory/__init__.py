"""The memory service: access, memories, retrieval, runs and consolidation."""
