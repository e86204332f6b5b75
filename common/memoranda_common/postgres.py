"""The connection pool. Driver failures become API errors here, and nowhere else."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import UUID

import msgspec
import psycopg
from psycopg import AsyncConnection, AsyncCursor, errors
from psycopg_pool import AsyncConnectionPool, PoolTimeout, TooManyRequests

from memoranda_common import settings
from memoranda_common.errors import ApiError, Contention
from memoranda_common.migrations import migrations_of, schema_of
from memoranda_common.telemetry import tracing

log = logging.getLogger(__name__)
Parameters = Sequence[Any] | Mapping[str, Any] | None
Record = TypeVar("Record")
Callback = Callable[[], Awaitable[object]]

# Tables and functions are missing before a migration and while a restore runs.
_MISSING_SCHEMA = (errors.UndefinedTable, errors.InvalidSchemaName, errors.UndefinedFunction)
_OUTAGES = (psycopg.OperationalError, errors.ReadOnlySqlTransaction, *_MISSING_SCHEMA)


# A plan is prepared once. Made while a table is small, a sequential scan would be kept after the table has grown.
_SESSION = "set timezone = 'UTC'; set jit = off; set enable_seqscan = off; set statement_timeout = '120s'"


def id_array(ids: Iterable[UUID]) -> str:
    """A `uuid[]` parameter for a hot path. psycopg adapts a list in Python, at a quarter of a quick query's time."""
    return f"{{{','.join([identifier.hex for identifier in ids])}}}"


class PoolSettings(msgspec.Struct, frozen=True):
    pool_size: int = 10


@dataclass(slots=True)
class _Transaction:
    connection: AsyncConnection[Any]
    task: object
    after_commit: list[Callback] = field(default_factory=list)


class Database:
    """Runs each statement by itself or, inside `transaction()`, in the current task's transaction."""

    def __init__(self, url: str, package: str) -> None:
        self.url = url
        self.schema = schema_of(package)
        self._migrations = set(migrations_of(package))
        self._current: ContextVar[_Transaction | None] = ContextVar("transaction", default=None)
        self._pool: AsyncConnectionPool[AsyncConnection[Any]] = AsyncConnectionPool(
            url,
            open=False,
            min_size=2,
            max_size=max(2, settings.load(PoolSettings).pool_size),
            timeout=5,
            max_waiting=1000,
            reconnect_timeout=2,  # give up early, so that the next request tries again without a long back-off
            configure=_configure,
            kwargs={"autocommit": True, "prepare_threshold": 1, "connect_timeout": 5, "tcp_user_timeout": 15_000},
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Open the pool, and wait until the database is there and migrated."""
        async with self._pool:
            reported = None
            while problem := await self._schema_problem():
                if problem != reported:
                    log.warning("not ready: %s", reported := problem)
                await asyncio.sleep(0.2)
            yield

    async def _schema_problem(self) -> str | None:
        try:
            applied = await self.column(f"select name from {self.schema}.migrations")
        except ApiError as error:
            return error.detail
        missing = sorted(self._migrations.difference(applied))
        return f"schema {self.schema} lacks {', '.join(missing)}; run `memoranda migrate`" if missing else None

    async def check(self) -> None:
        await self.execute("select")

    async def rows(self, query: str, parameters: Parameters = None) -> list[tuple[Any, ...]]:
        return await (await self._run(query, parameters)).fetchall()

    async def row(self, query: str, parameters: Parameters = None) -> tuple[Any, ...] | None:
        return await (await self._run(query, parameters)).fetchone()

    async def records(self, kind: Callable[..., Record], query: str, parameters: Parameters = None) -> list[Record]:
        """Each row as `kind(*columns)`."""
        return [kind(*row) for row in await self.rows(query, parameters)]

    async def column(self, query: str, parameters: Parameters = None) -> list[Any]:
        return [row[0] for row in await self.rows(query, parameters)]

    async def value(self, query: str, parameters: Parameters = None) -> Any:
        """The first column of the first row, or None."""
        row = await self.row(query, parameters)
        return row[0] if row else None

    async def execute(self, query: str, parameters: Parameters = None) -> int:
        """Returns the number of rows affected."""
        return (await self._run(query, parameters)).rowcount

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        """Commit what the block does together. Inside another transaction, it just joins that one."""
        if self._transaction():
            yield
            return
        async with self.connection() as connection, connection.transaction():
            transaction = _Transaction(connection, asyncio.current_task())
            token = self._current.set(transaction)
            try:
                yield
            finally:
                self._current.reset(token)
        for callback in transaction.after_commit:
            await callback()

    async def after_commit(self, callback: Callback) -> None:
        """Run `callback` once the current transaction has committed, or now if there is none."""
        if transaction := self._transaction():
            transaction.after_commit.append(callback)
        else:
            await callback()

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[AsyncConnection[Any]]:
        """A connection of its own, outside any transaction."""
        connection = None
        try:
            connection = await self._pool.getconn()
            try:
                yield connection
            finally:
                await self._pool.putconn(connection)
        except _OUTAGES as error:
            if connection and connection.broken:
                await self._pool.drain()  # the server went away, so the idle connections are dead too
            raise _translated(error) from error

    def _transaction(self) -> _Transaction | None:
        transaction = self._current.get()
        # A task inherits its parent's context, but must not share its connection.
        return transaction if transaction and transaction.task is asyncio.current_task() else None

    async def _run(self, query: str, parameters: Parameters) -> AsyncCursor[tuple[Any, ...]]:
        with tracing.step("postgres", {"db.system.name": "postgresql", "db.query.text": query}):
            if transaction := self._transaction():
                return await transaction.connection.execute(query, parameters, binary=True)
            async with self.connection() as connection:
                return await connection.execute(query, parameters, binary=True)


async def _configure(connection: AsyncConnection[Any]) -> None:
    connection.prepared_max = 400
    await connection.execute(_SESSION, prepare=False)


def _translated(error: psycopg.Error) -> ApiError:
    if isinstance(error, errors.DeadlockDetected | errors.SerializationFailure):
        return Contention()
    if isinstance(error, errors.ObjectNotInPrerequisiteState):  # raised by our own functions, with a fixed text
        return ApiError("unavailable", error.diag.message_primary or "the database is not ready")
    if isinstance(error, _MISSING_SCHEMA):
        return ApiError(
            "unavailable", f"the database is being restored, or needs `memoranda migrate` ({error.sqlstate})"
        )
    if isinstance(error, PoolTimeout | TooManyRequests):
        return ApiError("unavailable", "no connection to the database is free, or none can be made; try again")
    return ApiError("unavailable", f"the database did not answer ({type(error).__name__}); try again")
