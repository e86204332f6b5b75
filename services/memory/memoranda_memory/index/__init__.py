"""The vector index: embeddings and BM25 terms in Qdrant, kept in step with Postgres."""
