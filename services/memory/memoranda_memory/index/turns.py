"""Orders this process's writes to the index, memory by memory."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from uuid import UUID


class Turns:
    def __init__(self) -> None:
        self._taken: dict[UUID, asyncio.Event] = {}

    @asynccontextmanager
    async def of(self, ids: Sequence[UUID]) -> AsyncIterator[None]:
        """Wait until nobody works on any of these memories. All are taken at once, so two callers cannot deadlock."""
        while busy := next((self._taken[memory] for memory in ids if memory in self._taken), None):
            await busy.wait()
        done = asyncio.Event()
        self._taken.update(dict.fromkeys(ids, done))
        try:
            yield
        finally:
            for memory in ids:
                self._taken.pop(memory, None)
            done.set()
