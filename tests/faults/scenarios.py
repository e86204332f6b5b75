"""The faults. Each breaks something, and returns once what the services depend on is back."""

import shutil
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import psycopg

from tests.faults.load import Load
from tests.support.stack import Stack, temporary_stack
from tests.support.waiting import eventually

POOL_SIZE = 4


class Outcome(NamedTuple):
    seconds_to_recover: float
    answers: Counter[str]


@dataclass
class Rig:
    stack: Stack
    load: Load
    qdrant: Any

    def suffer(self, name: str) -> Outcome:
        fault = FAULTS[name]
        self._use_qdrant_server(fault.needs_server)
        self.load.take_answers()
        fault.cause(self)
        back_at = time.monotonic()
        self.stack.await_ready()
        self.load.await_service()
        outcome = Outcome(time.monotonic() - back_at, self.load.take_answers())
        if outcome.answers["no answer"] and not fault.closes_port:
            self.load.wrongs.append(f"the gateway dropped a connection during: {name}")
        return outcome

    def _use_qdrant_server(self, wanted: bool) -> None:
        """Either way, the index that is taken up knows nothing of the latest writes and deletes."""
        if wanted != bool(self.stack.variables.get("MEMORANDA_QDRANT_URL")):
            self.stack.stop()
            self.stack.variables |= self.qdrant.settings if wanted else {"MEMORANDA_QDRANT_URL": ""}
            self.stack.start()
            self.load.await_service()


@contextmanager
def rigged(users: int = 2) -> Iterator[Rig]:
    """A stack, and a load for it that is not yet running."""
    # Consolidation would merge the load's look-alike memories in a long run.
    variables = {"MEMORANDA_POOL_SIZE": str(POOL_SIZE), "MEMORANDA_CONSOLIDATION_DELAY_SECONDS": "86400"}
    with ExitStack() as cleanup:
        qdrant = import_module("tests.index.local_qdrant").LocalQdrant().start()  # untyped, and slow to import
        cleanup.callback(qdrant.stop)
        stack = cleanup.enter_context(temporary_stack(**variables))
        yield Rig(stack, Load(stack.new_workspace().new_key("read", "write", "delete"), users), qdrant)


def _end(name: str, how: signal.Signals, rig: Rig) -> None:
    rig.stack.kill(name, how)
    if name == "postgres":
        url = rig.stack.credentials["databaseUrl"].encode()
        eventually(lambda: psycopg.pq.PGconn.ping(url) == psycopg.pq.Ping.OK, 120)


def _kill_until_missed(name: str, rig: Rig) -> None:
    """A quick restart could fall between two of the load's requests."""
    with rig.stack.down(name):
        rig.load.await_refusal()


def _fill_pool(rig: Rig) -> None:
    reader = rig.load.app.within(userId="reader")
    with ThreadPoolExecutor(2 * POOL_SIZE) as pool, rig.stack.database() as database, database.transaction():
        database.execute("lock table memory.memories")
        reads = [pool.submit(reader.request, "GET", "/v1/memory") for _ in range(2 * POOL_SIZE)]
        first = next(as_completed(reads, 60)).result()
    if (first.status_code, first.headers.get("retry-after")) != (503, "1") or "is free" not in first.text:
        rig.load.wrongs.append(f"a full pool gave {first.status_code}: {first.text}")


def _delete_index_folder(rig: Rig) -> None:
    with rig.stack.down("memory"):
        shutil.rmtree(rig.stack.data_dir / "index")


def _cut_qdrant(rig: Rig, wipe: bool = False) -> None:
    rig.qdrant.stop()
    try:
        rig.load.await_refusal()
        if wipe:
            rig.qdrant.wipe()
    finally:
        rig.qdrant.start()


class Fault(NamedTuple):
    cause: Callable[[Rig], None]
    closes_port: bool = False
    needs_server: bool = False


FAULTS = {
    **{f"kill -9 {name}": Fault(partial(_kill_until_missed, name)) for name in ("memory", "erasure", "feed")},
    "kill -9 evals": Fault(partial(_end, "evals", signal.SIGKILL)),
    "kill -9 gateway": Fault(partial(_end, "gateway", signal.SIGKILL), closes_port=True),
    "SIGTERM memory": Fault(partial(_end, "memory", signal.SIGTERM)),
    "Postgres restarted": Fault(partial(_end, "postgres", signal.SIGINT)),
    "kill -9 Postgres": Fault(partial(_end, "postgres", signal.SIGKILL)),
    "pool full": Fault(_fill_pool),
    "index folder deleted": Fault(_delete_index_folder),
    "Qdrant unreachable": Fault(_cut_qdrant, needs_server=True),
    "Qdrant back empty": Fault(partial(_cut_qdrant, wipe=True), needs_server=True),
}
