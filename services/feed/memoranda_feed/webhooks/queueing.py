"""Turning events into deliveries.

Each webhook has a cursor in its feed. An event moves it up to that event and queues all that it passes, so a repeated
event does nothing and a lost one is made up for by the next.
"""

from collections.abc import Callable, Mapping, Sequence
from uuid import UUID

from opentelemetry.trace import SpanKind
from psycopg.types.json import Jsonb

from memoranda_common.telemetry import tracing
from memoranda_common.workers import Worker
from memoranda_feed.relay.bus import Bus, Event
from memoranda_feed.session import Session

BATCH = 1000
OVERDUE_SECONDS = 3

_QUEUE = f"""
with behind as (
    select w.id, w.workspace_id, w.actions, w.queued_through, reached.seq as reached
    from unnest(%s::uuid[], %s::bigint[]) reached (workspace_id, seq) join feed.webhooks w using (workspace_id)
    where w.queued_through < reached.seq and not w.disabled
    order by w.id for no key update of w),
passed as (
    select b.id, c.seq, b.actions = '{{}}' or c.action = any(b.actions) as wanted,
           coalesce(%s ->> c.id::text, c.traceparent) as traceparent
    from behind b, lateral (
        select seq, id, action, traceparent from feed.changes
        where feed_id = b.workspace_id and seq > b.queued_through and seq <= b.reached order by seq limit {BATCH}) c),
queued as (
    insert into feed.deliveries (webhook_id, seq, traceparent)
    select id, seq, traceparent from passed where wanted on conflict do nothing)
update feed.webhooks w set queued_through = moved.seq
from (select id, max(seq) as seq, count(*) as changes from passed group by id) moved where w.id = moved.id
returning moved.changes"""

_OVERDUE = f"""
select distinct f.id, least(f.head, feed.seq_at(now() - interval '{OVERDUE_SECONDS} s'))
from feed.webhooks w join feed.feeds f on f.id = w.workspace_id where w.queued_through < f.head and not w.disabled"""


class Queueing:
    def __init__(self, session: Session, bus: Bus, on_queued: Callable[[], None]) -> None:
        self._session = session
        self._bus = bus
        self._on_queued = on_queued
        self.consumer = Worker("webhook consumer", self._consume, 0.5)
        self.sweeper = Worker("sweep for events that the bus did not bring", self._sweep, OVERDUE_SECONDS)

    async def _consume(self) -> bool:
        await self._bus.consume(self._handle)
        return True

    async def _handle(self, events: Sequence[Event]) -> None:
        reached: dict[UUID, int] = {}
        traces: dict[str, str] = {}
        for _, change, traceparent in events:
            if change.workspace_id:
                workspace_id = UUID(change.workspace_id)
                reached[workspace_id] = max(reached.get(workspace_id, 0), int(change.seq))
                with tracing.span("consume change", SpanKind.CONSUMER, traceparent):
                    traces.update((change.id, parent) for _, parent in tracing.metadata())
        await self._queue_through(reached, traces)

    async def _sweep(self) -> None:
        await self._queue_through(dict(await self._session.rows(_OVERDUE)), {})

    async def _queue_through(self, reached: Mapping[UUID, int], traces: Mapping[str, str]) -> None:
        """`traces` has, by a change's id, the span that its deliveries continue."""
        parameters = (list(reached), list(reached.values()), Jsonb(traces))
        while reached and (moved := await self._session.rows(_QUEUE, parameters)):
            self._on_queued()
            if max(moved) < (BATCH,):
                return
