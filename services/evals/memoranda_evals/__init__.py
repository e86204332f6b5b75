"""The evals service: retrieval evaluation. It keeps no state."""
