"""`memoranda up` in a folder of its own, driven from outside as a user would."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import httpx
import psutil
import psycopg

from tests.support.caller import Caller
from tests.support.residue import tables_holding
from tests.support.waiting import eventually

COMMAND = Path(sys.executable).with_name("memoranda")
SERVICES = ("memory", "erasure", "feed", "evals", "gateway")

# Below the range from which the kernel picks ports for other programs, and Kubernetes for its nodes.
_untried_ports = iter(range(20_000, 30_000))
_claimed_ports: list[socket.socket] = []


def free_port() -> int:
    """A port that stays free until a server binds it, and while that server restarts.

    Holding the UDP port of the same number keeps other test processes off it, for as long as this one lives.
    """
    for port in _untried_ports:
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind(("127.0.0.1", port))
            with socket.socket() as trial:
                trial.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
        else:
            _claimed_ports.append(claim)
            return port
    raise RuntimeError("No loopback port is free.")


class Stack:
    def __init__(self, folder: Path, **variables: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = folder / "data"
        self.log_file = folder / "output.log"
        self.variables = variables
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.supervisor: subprocess.Popen[bytes] | None = None

    @property
    def environment(self) -> dict[str, str]:
        return {name: value for name, value in os.environ.items() if not name.startswith("MEMORANDA_")} | self.variables

    @property
    def credentials(self) -> Any:
        return json.loads((self.data_dir / "credentials.json").read_text())

    @property
    def admin(self) -> Caller:
        """The tenant's admin, naming no workspace."""
        return Caller(self.http, self.credentials["apiKey"])

    @property
    def operator(self) -> Caller:
        return Caller(self.http, self.credentials["operatorKey"])

    def new_workspace(self) -> Caller:
        return self.admin.new_workspace()

    def new_tenant(self) -> Caller:
        """The admin of a new tenant, in a new workspace."""
        return Caller(self.http, self.operator.post("/v1/tenants", name="another")["apiKey"]).new_workspace()

    def launch(self) -> None:
        """Start without waiting."""
        with self.log_file.open("ab") as log:
            command = self._command("up", "--port", self.port)
            self.supervisor = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)

    def start(self) -> Self:
        self.launch()
        self.await_ready()
        return self

    def stop(self) -> None:
        if self.supervisor:
            self.supervisor.terminate()
            self.supervisor.wait(90)

    def discard(self) -> None:
        """Stop, and free the disk. The output is kept."""
        self.stop()
        self.http.close()
        shutil.rmtree(self.data_dir, ignore_errors=True)

    def is_ready(self) -> bool:
        if not self.supervisor or self.supervisor.poll() is not None:
            raise RuntimeError(f"`memoranda up` is not running. Its output ends:\n{self.logs()[-4000:]}")
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").is_success
        return False

    def await_ready(self, seconds: float = 240) -> None:
        try:
            eventually(lambda: self.is_ready() and self._all_reach_memory(), seconds)
        except TimeoutError:
            raise TimeoutError(f"The stack is not ready. Its output ends:\n{self.logs()[-4000:]}") from None

    def run(self, verb: str, *arguments: object, status: int = 0) -> str:
        """Run `memoranda VERB --data-dir ...`, check its exit status and return all that it printed."""
        ended = subprocess.run(
            self._command(verb, *arguments),
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if ended.returncode != status:
            raise AssertionError(f"`memoranda {verb}` ended with {ended.returncode}, not {status}:\n{ended.stdout}")
        return ended.stdout

    def process(self, name: str) -> psutil.Process:
        """The live process of a service, or of `postgres`."""
        return eventually(lambda: self._find(name))

    def kill(self, name: str, how: signal.Signals = signal.SIGKILL) -> None:
        """End a service or `postgres`. Returns when it is gone; the supervisor then starts another."""
        victim = self.process(name)
        victim.send_signal(how)
        eventually(lambda: not victim.is_running(), 60)

    def restart(self, name: str) -> None:
        """End a service or `postgres` in good order, and wait until the stack is ready again."""
        self.kill(name, signal.SIGINT if name == "postgres" else signal.SIGTERM)
        if name == "postgres":
            eventually(self._postgres_answers)
        self.await_ready()

    @contextmanager
    def frozen(self, name: str) -> Iterator[None]:
        """A service that holds its connections but answers nothing."""
        process = self.process(name)
        process.suspend()
        try:
            yield
        finally:
            process.resume()

    @contextmanager
    def down(self, name: str) -> Iterator[None]:
        """A service that was killed, and that the supervisor does not start again until the block ends."""
        assert self.supervisor
        victim, supervisor = self.process(name), psutil.Process(self.supervisor.pid)
        supervisor.suspend()
        try:
            eventually(lambda: supervisor.status() == psutil.STATUS_STOPPED)
            victim.kill()
            eventually(lambda: victim.status() == psutil.STATUS_ZOMBIE)
            yield
        finally:
            supervisor.resume()

    def database(self) -> psycopg.Connection:
        return psycopg.connect(self.credentials["databaseUrl"], autocommit=True)

    def ledger(self) -> psycopg.Connection:
        return psycopg.connect(self.credentials["ledgerUrl"], autocommit=True)

    def tables_holding(self, text: str) -> list[str]:
        return [table for url in ("databaseUrl", "ledgerUrl") for table in tables_holding(self.credentials[url], text)]

    def logs(self) -> str:
        """All that Postgres, the services and the supervisor have printed."""
        files = [self.data_dir / "postgres.log", self.log_file]
        return "".join(file.read_text() for file in files if file.exists())

    def _command(self, verb: str, *arguments: object) -> list[str]:
        return [str(part) for part in (COMMAND, verb, "--data-dir", self.data_dir, *arguments)]

    def _find(self, name: str) -> psutil.Process | None:
        assert self.supervisor
        for child in psutil.Process(self.supervisor.pid).children():
            with suppress(psutil.Error):
                if child.cmdline()[-2:] == ["serve", name] or (child.name() == name and child.cmdline()):
                    return child
        return None

    def _all_reach_memory(self) -> bool:
        """The others may reconnect a moment after the gateway has. Each must ask about a key that it does not know."""
        stranger = Caller(self.http, "unknown")
        calls = [("GET", "/v1/holds"), ("GET", "/v1/memory/changesets"), ("POST", "/v1/memory/evals/run")]
        with suppress(httpx.TransportError):
            return all(stranger.request(*call).status_code == 401 for call in calls)
        return False

    def _postgres_answers(self) -> bool:
        return psycopg.pq.PGconn.ping(self.credentials["databaseUrl"].encode()) == psycopg.pq.Ping.OK


@contextmanager
def temporary_stack(**variables: str) -> Iterator[Stack]:
    """A ready stack that is stopped and deleted afterwards."""
    with TemporaryDirectory(prefix="memoranda-") as folder:
        stack = Stack(Path(folder), **variables)
        try:
            yield stack.start()
        finally:
            stack.discard()
