"""Making the attempts that are due. Each webhook has its own allowance of them, so a slow one holds up only itself."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple
from uuid import UUID

import msgspec
from cachetools import TTLCache
from opentelemetry.trace import SpanKind

from memoranda.v1.feed_pb2 import Change
from memoranda_common.errors import ApiError
from memoranda_common.postgres import Database
from memoranda_common.telemetry import tracing
from memoranda_common.workers import Worker
from memoranda_feed.changes.rows import COLUMNS, change_of
from memoranda_feed.session import Session
from memoranda_feed.webhooks.retries import next_delay
from memoranda_feed.webhooks.sender import Sender

PER_WEBHOOK = 16
CROWDED = 512  # with this many attempts under way, each webhook gets one at a time
OVERLOADED = (429, 502, 503, 504)  # so does an endpoint that answers one of these, for a while
OVERLOAD_SECONDS = 10
GONE = 410
LEASE_MARGIN_SECONDS = 3
DRAIN_SECONDS = 2

# `waiting` hops through the index from one webhook to the next, so that a backlog is never scanned.
_CLAIM = f"""
with recursive waiting as (
    (select webhook_id, next_attempt_at from feed.deliveries where status = 'pending' order by 1, 2 limit 1)
    union all
    select following.* from waiting, lateral (
        select webhook_id, next_attempt_at from feed.deliveries
        where status = 'pending' and webhook_id > waiting.webhook_id order by 1, 2 limit 1) following),
due as materialized (
    select oldest.ctid as place from waiting, lateral (
        select ctid from feed.deliveries
        where status = 'pending' and webhook_id = waiting.webhook_id and next_attempt_at <= now()
        order by next_attempt_at, seq
        limit coalesce((%(rooms)s::jsonb ->> waiting.webhook_id::text)::int, %(room)s::int)
        for update skip locked) oldest
    where waiting.next_attempt_at <= now() limit {CROWDED}),
claimed as (
    update feed.deliveries
    set attempts = attempts + 1, last_attempt_at = now(), next_attempt_at = now() + %(lease)s::float * interval '1 s'
    where ctid = any(array(select place from due)) returning webhook_id, seq, attempts, traceparent)
select w.*, d.attempts, d.traceparent, c.* from claimed d,
lateral (
    select id, url, case when old_secret_until > now() then array[secret, old_secret] else array[secret] end,
           workspace_id
    from feed.webhooks where id = d.webhook_id limit 1) w,
lateral (select {COLUMNS} from feed.changes c where feed_id = w.workspace_id and seq = d.seq limit 1) c
order by d.seq"""

# A failure counts only if no other replica has since taken the attempt for lost.
_RECORD = """
update feed.deliveries d
set status = case when o.error is null then 'delivered' when o.delay is null then 'failed' else 'pending' end,
    last_status_code = o.status, last_error = o.error, next_attempt_at = now() + o.delay * interval '1 s'
from jsonb_to_recordset(%s::jsonb) o (webhook_id uuid, seq bigint, attempt int, status int, error text, delay float)
where (d.webhook_id, d.seq) = (o.webhook_id, o.seq)
  and (o.error is null or (d.next_attempt_at is not null and d.attempts = o.attempt))"""
_DISABLE = "update feed.webhooks set disabled = true where id = %s"
_ABANDON = """
update feed.deliveries set status = 'failed', next_attempt_at = null, last_error = 'the webhook was disabled by a 410'
where webhook_id = %s and status = 'pending'"""


class _Outcome(msgspec.Struct):
    webhook_id: UUID
    seq: int
    attempt: int
    status: int | None
    error: str | None
    delay: float | None  # until the next attempt, if there is one


class _Attempt(NamedTuple):
    webhook_id: UUID
    number: int
    url: str
    secrets: Sequence[bytes]
    traceparent: str | None
    change: Change


class Dispatcher:
    def __init__(self, session: Session, sender: Sender) -> None:
        self.worker = Worker("webhook dispatcher", self._step, 1)
        self._session = session
        self._sender = sender
        self._under_way: dict[asyncio.Task[None], UUID] = {}
        self._outcomes: list[_Outcome] = []
        self._overloaded: TTLCache[UUID, bool] = TTLCache(10_000, OVERLOAD_SECONDS)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Attempts get a moment to end at a stop. The rest are made again when their lease runs out."""
        try:
            yield
        finally:
            if self._under_way:
                _, unfinished = await asyncio.wait(self._under_way, timeout=DRAIN_SECONDS)
                for task in unfinished:
                    task.cancel()
            with suppress(ApiError):
                await self._record()

    async def _step(self) -> bool:
        await self._record()
        attempts = await self._claim()
        for attempt in attempts:
            task = asyncio.create_task(self._make(attempt))
            self._under_way[task] = attempt.webhook_id
            task.add_done_callback(self._under_way.pop)
        return len(attempts) == CROWDED

    async def _claim(self) -> list[_Attempt]:
        room = PER_WEBHOOK if len(self._under_way) < CROWDED else 1
        busy = Counter(self._under_way.values())
        rooms = {
            webhook_id: max(0, (1 if webhook_id in self._overloaded else room) - busy[webhook_id])
            for webhook_id in (*busy, *self._overloaded)
        }
        lease = self._sender.timeout + LEASE_MARGIN_SECONDS
        rows = await self._session.rows(_CLAIM, {"rooms": _json(rooms), "room": room, "lease": lease})
        return [
            _Attempt(webhook_id, number, url, secrets, traceparent, change_of(workspace_id, *columns))
            for webhook_id, url, secrets, workspace_id, number, traceparent, *columns in rows
        ]

    async def _make(self, attempt: _Attempt) -> None:
        with tracing.span("deliver webhook", SpanKind.CLIENT, attempt.traceparent, {"attempt": attempt.number}):
            status, error, retry_after = await self._sender.send(attempt.url, attempt.change, attempt.secrets)
        delay = next_delay(attempt.number, retry_after) if error and status != GONE else None
        if status in OVERLOADED:
            self._overloaded[attempt.webhook_id] = True
        elif error is None:
            self._overloaded.pop(attempt.webhook_id, None)
        seq = int(attempt.change.seq)
        self._outcomes.append(_Outcome(attempt.webhook_id, seq, attempt.number, status, error, delay))
        self.worker.wake()

    async def _record(self) -> None:
        if outcomes := list(self._outcomes):
            await self._session.rows(_RECORD, (_json(outcomes),))
            for webhook_id in {outcome.webhook_id for outcome in outcomes if outcome.status == GONE}:
                await self._session.rows(_DISABLE, (webhook_id,))
                await self._session.rows(_ABANDON, (webhook_id,))
            del self._outcomes[: len(outcomes)]


async def pending_deliveries(db: Database) -> int:
    return int(await db.value("select count(*) from feed.deliveries where status = 'pending'"))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
