"""A database connection that one background job keeps to itself, so that it can listen and hold locks."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import psycopg

from memoranda_common.errors import ApiError
from memoranda_common.postgres import Parameters

# What a crash undoes here is simply done again, so commits need not wait for the disk. A queue grows from empty to
# long faster than its statistics follow, so plans must use the indexes whatever those say.
_SETTINGS = """
set synchronous_commit = off; set statement_timeout = '10min'; set jit = off; set plan_cache_mode = force_generic_plan;
set enable_seqscan = off; set enable_bitmapscan = off; set enable_hashjoin = off; set enable_mergejoin = off"""


class Session:
    """Connects on first use, and again after a failure. Locks and `listen` end with the failure."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._connection: psycopg.AsyncConnection[Any] | None = None
        self._turn = asyncio.Lock()

    async def rows(self, query: str, parameters: Parameters = None) -> list[tuple[Any, ...]]:
        async with self._connected() as connection:
            cursor = await connection.execute(query, parameters, binary=True)
            return await cursor.fetchall() if cursor.rownumber is not None else []

    async def value(self, query: str, parameters: Parameters = None) -> Any:
        return (await self.rows(query, parameters))[0][0]

    async def notifications(self, seconds: float) -> list[str]:
        """The payloads of the first notifications to arrive in that time."""
        async with self._connected() as connection:
            return [notice.payload async for notice in connection.notifies(timeout=seconds, stop_after=1)]

    @asynccontextmanager
    async def closing(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await self._close()

    async def _close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[psycopg.AsyncConnection[Any]]:
        async with self._turn:
            try:
                if self._connection is None:
                    self._connection = await psycopg.AsyncConnection.connect(
                        self._url, autocommit=True, prepare_threshold=1, connect_timeout=5, tcp_user_timeout=15_000
                    )
                    await self._connection.execute(_SETTINGS, prepare=False)
                yield self._connection
            except psycopg.Error as error:
                await self._close()
                raise ApiError("unavailable", f"the database failed ({type(error).__name__})") from error
