"""The data folder of a local stack: its layout, its secrets and its lock."""

import fcntl
import json
import os
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

import click

LOCK_WAIT_SECONDS = 10


@dataclass
class Installation:
    """What a stack keeps between starts, outside its databases."""

    postgres_password: str = field(default_factory=secrets.token_urlsafe)
    internal_secret: str = field(default_factory=secrets.token_urlsafe)
    operator_key: str = field(default_factory=lambda: "mrk_" + secrets.token_urlsafe(32))
    api_key: str | None = None
    workspace_id: str | None = None
    ports: dict[str, int] = field(default_factory=dict)


class DataFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().resolve()
        self.cluster = self.path / "postgres"
        self.postgres_log = self.path / "postgres.log"
        self.index = self.path / "index"
        self.credentials_file = self.path / "credentials.json"
        self.installation_file = self.path / "installation.json"
        self._command_lock = self.path / "command.lock"

    def credentials(self) -> dict[str, Any]:
        """What the last `memoranda up` published for clients."""
        if not self.credentials_file.exists():
            raise click.ClickException(f"No stack has run in {self.path}. Start one with `memoranda up`.")
        published: dict[str, Any] = json.loads(self.credentials_file.read_text())
        return published

    def publish(self, credentials: dict[str, Any]) -> None:
        _write_json(self.credentials_file, credentials)

    def installation(self) -> Installation:
        """The folder's secrets, or new ones for a folder that has none."""
        if self.installation_file.exists():
            return Installation(**json.loads(self.installation_file.read_text()))
        for store in (self.cluster, self.index):
            if store.exists():
                raise click.ClickException(
                    f"{store} exists, but {self.installation_file.name} is not beside it. "
                    "If this folder is a stack's, put that file back. If not, name an empty folder with --data-dir."
                )
        return Installation()

    def save(self, installation: Installation) -> None:
        _write_json(self.installation_file, asdict(installation))

    def is_running(self) -> bool:
        if not self._command_lock.exists():
            return False
        with self._command_lock.open() as command:
            return not _try_lock(command, fcntl.LOCK_SH)

    @contextmanager
    def locked(self) -> Iterator[int]:
        """Sole use of the folder. A process that inherits the yielded descriptor keeps the lock until it ends."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.installation_file.exists() and self.installation_file.stat().st_uid != os.geteuid():
            raise click.ClickException(f"{self.path} belongs to another user. Run this as that user.")
        with self._command_lock.open("a+") as command, (self.path / "processes.lock").open("w") as processes:
            if not _try_lock(command):
                command.seek(0)
                raise click.ClickException(
                    f"Memoranda is already running in {self.path} (process {command.read()}). "
                    "Stop it first, or name another folder with --data-dir."
                )
            command.truncate(0)
            command.write(str(os.getpid()))
            command.flush()
            # The processes of a stack that was just killed may still be on their way out.
            deadline = time.monotonic() + LOCK_WAIT_SECONDS
            while not _try_lock(processes):
                if time.monotonic() > deadline:
                    raise click.ClickException(f"Processes of an earlier stack still hold {processes.name}. End them.")
                time.sleep(0.05)
            yield processes.fileno()


def _try_lock(file: IO[str], kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """A file with mode 0600 that takes the place of `path` whole, or not at all."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        try:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            os.replace(draft.name, path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Make a rename inside `path` survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _write_json(path: Path, value: dict[str, Any]) -> None:
    with private_file(path) as file:
        file.write(json.dumps(value, indent=2).encode() + b"\n")


data_dir_option = click.option(
    "--data-dir",
    "folder",
    type=click.Path(file_okay=False),
    envvar="MEMORANDA_DATA_DIR",
    default=Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "memoranda",
    callback=lambda _context, _parameter, path: DataFolder(path),
    help="The local stack's folder.",
)
