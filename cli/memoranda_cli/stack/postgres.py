"""The embedded Postgres: one cluster in the data folder, on loopback, behind a password."""

import os
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import psycopg
from psycopg import pq, sql

from memoranda_cli.stack import conda
from memoranda_cli.stack.account import Account, account_for
from memoranda_cli.stack.folder import DataFolder, sync_folder
from memoranda_cli.stack.ports import HOST, reserve
from memoranda_cli.stack.supervisor import Child, Supervisor

MAJOR_VERSION = 18
USER = "memoranda"
MAIN_DATABASE = "memoranda"
LEDGER_DATABASE = "memoranda_ledger"
# The variable that replaces each embedded database.
DATABASES = {"MEMORANDA_DATABASE_URL": MAIN_DATABASE, "MEMORANDA_LEDGER_URL": LEDGER_DATABASE}
LONGEST_SOCKET_PATH = 103

SETTINGS = {
    "listen_addresses": HOST,
    "shared_buffers": "128MB",
    "random_page_cost": "1.1",
    "jit": "off",
    "timezone": "UTC",
    "io_method": "sync",  # saves three idle processes
    "wal_level": "minimal",  # nothing replicates
    "max_wal_senders": "0",
    "max_logical_replication_workers": "0",
    "wal_recycle": "off",  # a recycled segment would keep erased bytes
    # Errors quote values and statements, so only the server's own events are logged.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


def program(name: str) -> Path:
    return conda.installed(f"postgresql-{MAJOR_VERSION}", f"postgresql {MAJOR_VERSION}.*") / name


def environment() -> dict[str, str]:
    """Ours, without the PG* variables that were meant for some other Postgres."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PG")}


def scratch(name: str) -> str:
    """The name of a database that lasts only as long as a restore."""
    return f"restoring_{name}"


@dataclass(frozen=True)
class Postgres:
    folder: DataFolder
    password: str
    port: int

    def url(self, database: str) -> str:
        return f"postgresql://{USER}:{self.password}@{HOST}:{self.port}/{database}"

    def nearest_url(self, database: str) -> str:
        """Through the Unix socket, which is quicker than loopback, unless the folder's path is too long for one."""
        if not self._has_socket():
            return self.url(database)
        return f"postgresql://{USER}:{self.password}@{quote(str(self.folder.cluster), safe='')}:{self.port}/{database}"

    def connect(self, database: str = "postgres") -> psycopg.Connection:
        return psycopg.connect(self.url(database), autocommit=True)

    def has_database(self, name: str) -> bool:
        return name in self._databases()

    def create_database(self, name: str) -> None:
        if not self.has_database(name):
            with self.connect() as server:
                server.execute(sql.SQL("create database {}").format(sql.Identifier(name)))

    def rename_databases(self, renames: dict[str, str]) -> None:
        """All or none, in the order given."""
        with self.connect() as server, server.transaction():
            for names in renames.items():
                server.execute(sql.SQL("alter database {} rename to {}").format(*map(sql.Identifier, names)))

    def drop_scratch_databases(self) -> None:
        for name in self._databases():
            if name.startswith(scratch("")):
                with self.connect() as server:
                    server.execute(sql.SQL("drop database {} (force)").format(sql.Identifier(name)))

    def start(self, supervisor: Supervisor) -> None:
        """Return once it accepts connections. The caller holds the folder's lock."""
        cluster = self.folder.cluster
        account = account_for(self.folder.path, program("postgres"))
        if not cluster.exists():
            self._initialise(supervisor, account)
        # Our lock shows these to be stale. Postgres would trust them if their process id had been reused.
        for stale in [cluster / "postmaster.pid", *cluster.glob(".s.PGSQL.*")]:
            stale.unlink(missing_ok=True)
        account.adopt(cluster)
        sockets = f'"{cluster}"' if self._has_socket() else ""
        settings = SETTINGS | {"port": str(self.port), "unix_socket_directories": sockets}
        options = [f"--{name}={value}" for name, value in settings.items()]
        supervisor.start(self._child(account, "postgres", "-D", str(cluster), *options))
        supervisor.wait_until(lambda: pq.PGconn.ping(self.url("postgres").encode()) == pq.Ping.OK)

    def _databases(self) -> list[str]:
        with self.connect() as server:
            return [name for (name,) in server.execute("select datname from pg_database")]

    def _has_socket(self) -> bool:
        path = os.fsencode(self.folder.cluster / f".s.PGSQL.{self.port}")
        # Commas and quotes have a meaning in a list of hosts.
        return len(path) <= LONGEST_SOCKET_PATH and not set(path) & set(b',"')

    def _initialise(self, supervisor: Supervisor, account: Account) -> None:
        """Build the cluster beside its place, so that an interrupted first start leaves no half of one."""
        draft = self.folder.cluster.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        account.adopt(draft)
        with tempfile.NamedTemporaryFile("w", dir=self.folder.path) as password:
            password.write(self.password)
            password.flush()
            options = [f"--username={USER}", f"--pwfile={password.name}", "--auth=scram-sha-256", "--no-instructions"]
            locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
            supervisor.run(self._child(account, "initdb", *options, *locale, str(draft)))
        draft.rename(self.folder.cluster)
        sync_folder(self.folder.path)

    def _child(self, account: Account, name: str, *arguments: str) -> Child:
        command = [*account.prefix, str(program(name)), *arguments]
        # SIGINT is Postgres's fast shutdown: it does not wait for idle clients.
        return Child(name, command, environment(), self.folder.postgres_log, signal.SIGINT)


@contextmanager
def running_alone(folder: DataFolder) -> Iterator[Postgres]:
    """The Postgres of a stopped stack, with no services."""
    with folder.locked() as lock, ExitStack() as held, Supervisor(lock) as supervisor:
        installation = folder.installation()
        folder.save(installation)
        port = reserve(["postgres"], installation.ports, held)["postgres"]
        server = Postgres(folder, installation.postgres_password, port)
        server.start(supervisor)
        yield server
