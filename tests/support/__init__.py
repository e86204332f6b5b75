"""What tests and benchmarks share: a launcher for the local stack, a REST caller and real servers."""
