"""The bus of a service that has no NATS: a queue in its own memory."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from uuid import uuid4

from memoranda_feed.relay.bus import Event, Handler, Position

CAPACITY = 10_000  # beyond it the oldest events go, and webhooks fill the gap from Postgres


class EmbeddedBus:
    retention = timedelta(0)  # nobody outside can read its history

    def __init__(self) -> None:
        self._incarnation = str(uuid4())
        self._sequence = 0
        self._events: deque[Event] = deque(maxlen=CAPACITY)
        self._arrived = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        yield

    async def open(self) -> Position:
        return Position(self._incarnation, self._sequence)

    async def publish(self, event: Event) -> int:
        self._events.append(event)
        self._arrived.set()
        self._sequence += 1
        return self._sequence

    async def consume(self, handle: Handler) -> None:
        while not self._events:
            self._arrived.clear()
            await self._arrived.wait()
        events = list(self._events)
        self._events.clear()
        try:
            await handle(events)
        except Exception:
            self._events = deque([*events, *self._events], maxlen=CAPACITY)
            raise
