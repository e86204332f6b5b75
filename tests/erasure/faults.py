"""Faults made from outside the product, and a look into the index."""

import asyncio
from contextlib import contextmanager
from uuid import UUID

import psutil

from memoranda_memory.index.stores.edge import EdgeStore
from tests.support.waiting import eventually


@contextmanager
def failing(connection, event):
    """Make a statement fail as on a full disk. `event` is, for example, `insert on memory.tombstones`."""
    with connection:
        connection.execute("create function fail() returns trigger language plpgsql as 'begin raise disk_full; end'")
        connection.execute(f"create trigger fail before {event} for each row execute function fail()")
        try:
            yield
        finally:
            connection.execute("drop function fail cascade")


def indexed_ids(data_dir, database):
    """The memories that have a point in any collection. The memory service must be stopped."""

    async def scan():
        store = EdgeStore(data_dir / "index")
        try:
            generations = database.execute("select name, dimensions from memory.index_generations").fetchall()
            collections = [await store.open(*generation) for generation in generations]
            return {str(point.memory) for each in collections for point in await each.scan(UUID(int=0), 10**6)}
        finally:
            await store.close()

    return asyncio.run(scan())


@contextmanager
def memory_stopped(stack):
    """The memory service has shut down in good order, and the supervisor does not start another meanwhile."""
    victim, supervisor = stack.process("memory"), psutil.Process(stack.supervisor.pid)
    supervisor.suspend()
    try:
        victim.terminate()
        eventually(lambda: victim.status() == psutil.STATUS_ZOMBIE, 60)
        yield
    finally:
        supervisor.resume()
    stack.await_ready()


def points_of(stack):
    with memory_stopped(stack), stack.database() as database:
        return indexed_ids(stack.data_dir, database)
