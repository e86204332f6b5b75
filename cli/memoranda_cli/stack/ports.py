"""Loopback ports for a stack's processes."""

import errno
import socket
import sys
from collections.abc import Iterable
from contextlib import ExitStack

import click

HOST = "127.0.0.1"


def _bound(port: int) -> socket.socket:
    holder = socket.socket()
    # Servers set this too, so they can bind beside a holder that never listens.
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        holder.bind((HOST, port))
    except OSError:
        holder.close()
        raise
    return holder


def claim(port: int) -> socket.socket:
    """Keep `port` from every other program until the returned socket is closed."""
    try:
        holder = _bound(port)
    except OSError as error:
        cause = "is already in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        raise click.ClickException(f"Port {port} {cause}. Choose another with --port.") from None
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
    return holder


def reserve(names: Iterable[str], preferred: dict[str, int], held: ExitStack) -> dict[str, int]:
    """A port for each name: the preferred one where it is free.

    On Linux each stays bound until `held` closes, so the kernel gives it to nobody else while its server restarts.
    """
    ports = {}
    with ExitStack() as holders:
        for name in names:
            try:
                holder = _bound(preferred.get(name, 0))
            except OSError:
                holder = _bound(0)
            ports[name] = holders.enter_context(holder).getsockname()[1]
        if sys.platform == "linux":
            held.enter_context(holders.pop_all())
    return ports
