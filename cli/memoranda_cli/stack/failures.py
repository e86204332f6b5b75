"""Failures of the surroundings, told in a line instead of a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import click
import grpc
import psycopg


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise click.ClickException(f"Postgres: {error.diag.message_primary or error}") from None
    except grpc.RpcError as error:
        raise click.ClickException(f"The memory service answered {error.code().name}: {error.details()}") from None
    except OSError as error:
        raise click.ClickException(str(error)) from None
