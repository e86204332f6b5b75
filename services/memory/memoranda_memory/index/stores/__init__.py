"""Where vectors are kept: Qdrant's engine in process, or a Qdrant server."""
