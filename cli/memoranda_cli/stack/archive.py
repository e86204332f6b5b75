"""The backup file: a zip of a manifest and one `pg_dump` of each database. It is streamed, never unpacked."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Self
from zipfile import BadZipFile, ZipFile

import click
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from memoranda_cli.stack import postgres
from memoranda_cli.stack.folder import Installation, private_file
from memoranda_cli.stack.progress import Report, step

FORMAT = 1
MANIFEST, MAIN_DUMP, LEDGER_DUMP = "manifest.json", "main.dump", "ledger.dump"
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Manifest:
    """With these keys, clients of the old stack can use one restored into an empty folder."""

    format: int
    created_at: str
    internal_secret: str
    operator_key: str
    api_key: str | None

    @classmethod
    def of(cls, installation: Installation) -> Self:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        return cls(FORMAT, now, installation.internal_secret, installation.operator_key, installation.api_key)


def write(path: Path, manifest: Manifest, main_url: str, ledger_url: str) -> None:
    with private_file(path) as file, ZipFile(file, "w") as archive:
        archive.writestr(MANIFEST, json.dumps(asdict(manifest), indent=2))
        # The ledger goes last, so that it holds every entry that the main database has applied.
        for member, url, name in ((MAIN_DUMP, main_url, "main database"), (LEDGER_DUMP, ledger_url, "ledger")):
            with (
                step(f"Saving the {name}"),
                archive.open(member, "w", force_zip64=True) as dump,
                _client("pg_dump", url, "--format=custom", "--compress=zstd") as (_, output),
            ):
                while chunk := output.read(CHUNK_BYTES):
                    dump.write(chunk)


class Backup:
    """An archive whose checksums hold."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with ZipFile(path) as archive:
                if damaged := archive.testzip():
                    raise BadZipFile(f"{damaged} is damaged")
                if missing := {MANIFEST, MAIN_DUMP, LEDGER_DUMP} - set(archive.namelist()):
                    raise BadZipFile(f"it lacks {', '.join(sorted(missing))}")
                fields = json.loads(archive.read(MANIFEST))
            if fields["format"] != FORMAT:
                raise click.ClickException(f"{path} was written by a newer Memoranda. Upgrade, then restore it.")
            self.manifest = Manifest(**fields)
        except (BadZipFile, KeyError, TypeError, ValueError) as error:
            raise click.ClickException(f"{path} is not a whole Memoranda backup: {error}") from None

    def load(self, member: str, url: str, report: Report) -> None:
        """Load one dump into an empty database."""
        with (
            ZipFile(self._path) as archive,
            archive.open(member) as dump,
            _client("pg_restore", url, "--single-transaction", "--no-owner", "--no-privileges") as (feed, _),
        ):
            while chunk := dump.read(CHUNK_BYTES):
                feed.write(chunk)
                report(dump.tell(), archive.getinfo(member).file_size)


@contextmanager
def _client(name: str, url: str, *options: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The input and output of one of Postgres's programs. The password stays off its command line."""
    address = conninfo_to_dict(url)
    environment = postgres.environment() | {"PGPASSWORD": str(address.pop("password", ""))}
    command = [str(postgres.program(name)), "--no-password", f"--dbname={make_conninfo('', **address)}", *options]
    pipe = subprocess.PIPE
    with tempfile.TemporaryFile("w+") as errors:
        client = subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, stderr=errors)
        with suppress(BrokenPipeError), client:  # a program that has failed stops reading
            assert client.stdin and client.stdout
            yield client.stdin, client.stdout
        if client.returncode:
            errors.seek(0)
            # Only the first line: those after it can quote rows.
            raise click.ClickException(errors.readline().strip() or f"{name} ended with status {client.returncode}")
