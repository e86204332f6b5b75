"""What the relay and the webhooks need from an event bus. A bus may lose events: Postgres has them all."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from datetime import timedelta
from typing import NamedTuple, Protocol

from memoranda.v1.feed_pb2 import Change


class Event(NamedTuple):
    tenant_id: str
    change: Change
    traceparent: str | None = None


class Position(NamedTuple):
    incarnation: str  # changes when the bus starts again from nothing
    sequence: int  # of its last event


Handler = Callable[[Sequence[Event]], Awaitable[object]]


class Bus(Protocol):
    """Every method raises `unavailable` when the bus is."""

    retention: timedelta  # how much history a bus that lost its events is given again

    def running(self) -> AbstractAsyncContextManager[None]: ...

    async def open(self) -> Position:
        """Get ready to publish. Needed again after a failure, so that a loss is seen before anything follows it."""

    async def publish(self, event: Event) -> int:
        """Returns the event's sequence, once the bus has it."""

    async def consume(self, handle: Handler) -> None:
        """Wait a while for events, and hand over the next few in order. If `handle` raises, they come again."""
