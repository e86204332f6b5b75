"""`memoranda export`."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import click

from memoranda_cli.client.api import Api
from memoranda_cli.client.connection import in_workspace
from memoranda_cli.client.failures import using_file
from memoranda_cli.client.output import counted, note, printable
from memoranda_cli.stack.folder import private_file

_BROKE_OFF = json.dumps({"error": {"code": "incomplete", "detail": "the export broke off here"}}).encode() + b"\n"


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path), default="-")
@in_workspace
def export(api: Api, file: Path) -> None:
    """Write memories to FILE, or to standard output, as JSON Lines.

    With a subject, all that it owns. With none, the whole workspace if the key has `curate`.
    """
    count = 0
    with using_file(file), _destination(file) as output:
        reach = api.widest_reach()
        for line in api.lines("/v1/export", scope=reach):
            output.write(printable(line).encode() + b"\n")  # its escapes are JSON's own, so no value changes
            count += 1
    whose = "the whole workspace" if reach else "only those that the subject owns"
    note(f"Exported {counted(count, 'memory', 'memories')}: {whose}.")


@contextmanager
def _destination(file: Path) -> Iterator[IO[bytes]]:
    """A file is replaced whole or not at all. A stream that breaks off ends in a line that import refuses."""
    with ExitStack() as opened:
        if str(file) == "-":
            stream = sys.stdout.buffer
        elif file.exists() and not file.is_file():
            stream = opened.enter_context(file.open("wb"))
        else:
            yield opened.enter_context(private_file(file.resolve()))
            return
        try:
            yield stream
        except BaseException:
            stream.write(_BROKE_OFF)
            raise
        finally:
            stream.flush()
