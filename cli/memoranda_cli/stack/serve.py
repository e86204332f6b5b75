"""`memoranda serve`: one service, as a deployment runs it."""

import os
from importlib import import_module

import click

GRPC_SERVICES = ("memory", "erasure", "feed", "evals")


@click.command()
@click.argument("service", type=click.Choice([*GRPC_SERVICES, "gateway"]))
def serve(service: str) -> None:
    """Run one service until SIGTERM. It is configured by MEMORANDA_* variables alone."""
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")  # its notices are not JSON
    import_module(f"memoranda_{service}.main").main()
