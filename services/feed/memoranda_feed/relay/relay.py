"""Publishing the outbox. One replica leads at a time, which keeps each feed in order."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from opentelemetry.trace import SpanKind

from memoranda_common.postgres import Database
from memoranda_common.telemetry import tracing
from memoranda_common.workers import Worker
from memoranda_feed.changes.rows import COLUMNS, change_of
from memoranda_feed.relay.bus import Bus, Event, Position
from memoranda_feed.session import Session

log = logging.getLogger(__name__)

BATCH = 250
POLL_SECONDS = 0.01  # while changes keep coming, they are gathered for this long
POLLS_BEFORE_SLEEP = 5
CHECK_SECONDS = 2  # how often the bus is asked whether it has lost anything

_LEAD = "select pg_try_advisory_lock(hashtextextended('memoranda relay', 0))"
_NEXT = f"""
select o.feed_id, o.seq, f.tenant_id, c.traceparent, {COLUMNS}
from (select * from feed.outbox order by seq, feed_id limit {BATCH}) o
join feed.feeds f on f.id = o.feed_id
left join feed.changes c on (c.feed_id, c.seq) = (o.feed_id, o.seq)
order by o.seq"""
_DONE = """
with relayed as (
    delete from feed.outbox o using unnest(%(seqs)s::bigint[], %(feeds)s::uuid[]) done (seq, feed_id)
    where (o.seq, o.feed_id) = (done.seq, done.feed_id) returning o.feed_id),
noted as (update feed.bus_position set sequence = greatest(sequence, %(sequence)s::bigint))
select pg_notify('memoranda_relayed', feed_id::text) from relayed group by feed_id"""
_REWIND = """
with noted as (update feed.bus_position set incarnation = %(incarnation)s, sequence = %(sequence)s::bigint),
again as (
    insert into feed.outbox select c.seq, c.feed_id from feed.feeds f join feed.changes c on c.feed_id = f.id
    where c.seq > feed.seq_at(now() - %(retention)s) on conflict do nothing returning 1)
select count(*) from again"""


class Relay:
    def __init__(self, url: str, bus: Bus) -> None:
        self.worker = Worker("relay", self._run, 0.5)
        self._session = Session(url)
        self._bus = bus
        self._check_at = 0.0

    async def _run(self) -> None:
        """Any failure gives up the lead, which another replica may be better placed to take."""
        async with self._session.closing():
            await self._session.rows("set idle_session_timeout = '30s'")  # deposes a leader that has frozen
            while not await self._session.value(_LEAD):
                await asyncio.sleep(1)
            await self._session.rows("listen memoranda_appended")
            self._check_at = 0
            while not _stopping():
                await self._stay_awake()
                await self._sleep()

    async def _stay_awake(self) -> None:
        quiet_polls = 0
        while quiet_polls < POLLS_BEFORE_SLEEP and not _stopping():
            relayed = await self._forward()
            quiet_polls = 0 if relayed else quiet_polls + 1
            if relayed < BATCH:
                await asyncio.sleep(POLL_SECONDS)

    async def _sleep(self) -> None:
        """Writers notify only while this lock is held, and it is refused while one that did not has yet to commit."""
        if await self._session.value("select pg_try_advisory_lock(feed.relay_asleep())"):
            while not await self._forward() and not _stopping():
                await self._session.notifications(CHECK_SECONDS)
            await self._session.rows("select pg_advisory_unlock(feed.relay_asleep())")

    async def _forward(self) -> int:
        """Publish one batch, and return its size."""
        if time.monotonic() >= self._check_at:
            await self._make_up_for_losses()
            self._check_at = time.monotonic() + CHECK_SECONDS
        rows = await self._session.rows(_NEXT)
        if not rows:
            return 0
        feeds: dict[UUID, list[Event]] = defaultdict(list)
        for feed_id, _, tenant_id, traceparent, *columns in rows:
            if columns[0] is not None:  # else it was erased while it waited
                change = change_of(None if feed_id == tenant_id else feed_id, *columns)
                feeds[feed_id].append(Event(str(tenant_id), change, traceparent))
        sequence = 0
        for outcome in await asyncio.gather(*map(self._publish, feeds.values()), return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome  # the whole batch is sent again, and the bus drops the repeats
            sequence = max(sequence, outcome)
        done = {"feeds": [row[0] for row in rows], "seqs": [row[1] for row in rows], "sequence": sequence}
        await self._session.rows(_DONE, done)
        return len(rows)

    async def _publish(self, events: Iterable[Event]) -> int:
        """One at a time, or an event could get in while the one before it is refused."""
        sequence = 0
        for event in events:
            with tracing.span("publish change", SpanKind.PRODUCER, event.traceparent):
                sequence = max(sequence, await self._bus.publish(_traced(event)))
        return sequence

    async def _make_up_for_losses(self) -> None:
        actual = await self._bus.open()
        expected = Position(*(await self._session.rows("select incarnation, sequence from feed.bus_position"))[0])
        if actual.incarnation == expected.incarnation and actual.sequence >= expected.sequence:
            return
        if count := await self._session.value(_REWIND, actual._asdict() | {"retention": self._bus.retention}):
            log.warning("the bus is new or has lost events, so %d changes are published again", count)


async def relay_lag(db: Database) -> float:
    """The age in seconds of the oldest change that the bus has not acknowledged."""
    return float(await db.value("select greatest(feed.seq_at(now()) - min(seq), 0) / 1e6 from feed.outbox"))


def _traced(event: Event) -> Event:
    return event._replace(traceparent=tracing.traceparent() or event.traceparent)


def _stopping() -> bool:
    """The NATS client can swallow a cancellation, so the loops look for themselves."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())
