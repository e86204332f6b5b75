"""Serving and calling gRPC methods, as the protos describe them."""
