"""Carrying entries out: attempts, back-off, and giving up."""

import asyncio
import logging
from contextlib import suppress
from datetime import timedelta
from enum import Enum, auto

import msgspec
from cachetools import TTLCache

from memoranda.v1.erasure_pb2 import Certificate
from memoranda.v1.ledger_pb2 import ApplyErasureRequest, ApplyErasureResponse, ErasureOrigin, LedgerEntry
from memoranda_common import settings
from memoranda_common.errors import ApiError
from memoranda_common.postgres import Database
from memoranda_common.rpc.channels import DEADLINE
from memoranda_common.workers import Worker
from memoranda_erasure.ledger import Ledger
from memoranda_erasure.redaction import Redaction, call

log = logging.getLogger(__name__)

# How long a job is left to the process that took it. Applying twice is harmless, so this can be short.
LEASE = timedelta(seconds=3)
AT_ONCE = 4
BACKGROUND_DEADLINE = 120.0

_CLAIM = """
update erasure.entries set due_at = now() + %s where id in (
    select id from erasure.entries where status = 'pending' and due_at <= now()
    order by due_at limit %s for update skip locked)
returning id"""
# Not flushed: if a crash loses this, the job only runs once more.
_PROGRESS = """
update erasure.entries
set erased = %(erased)s, kept = %(kept)s, checks = %(checks)s, failures = 0, problem = null, due_at = now(),
    status = case when %(complete)s then 'complete' else 'pending' end,
    completed_at = case when %(complete)s then now() end
where id = %(id)s and status <> 'complete' returning set_config('synchronous_commit', 'off', true)"""
_FAILURE = """
update erasure.entries
set problem = %(problem)s, erased = greatest(erased, %(erased)s), failures = failures + 1,
    retries = retries + (failures < %(limit)s)::int,
    status = case when failures < %(limit)s then 'pending' else 'dead' end,
    due_at = now() + least(0.25 * 2 ^ least(failures, 10), 60) * interval '1 second'
where id = %(id)s and status = 'pending' returning status"""


class JobSettings(msgspec.Struct, frozen=True):
    erasure_retries: int = 30  # about 23 minutes of failures in a row


class Outcome(Enum):
    FAILED = auto()  # the entry is in the ledger, but may have had no effect yet
    HIDDEN = auto()  # it has taken effect, and work remains
    COMPLETE = auto()


class Jobs:
    def __init__(self, db: Database, ledger: Ledger, redaction: Redaction) -> None:
        self._db = db
        self._ledger = ledger
        self._redaction = redaction
        self._limit = settings.load(JobSettings).erasure_retries
        self._origins: TTLCache[str, ErasureOrigin] = TTLCache(10_000, 3600)
        self.worker = Worker("erasure jobs", self._run_due, 0.25)

    def remember(self, entry: LedgerEntry, origin: ErasureOrigin) -> None:
        self._origins[entry.id] = origin

    async def count(self, status: str) -> int:
        query = "select count(*) from erasure.entries where status <> 'complete' and status = %s"
        return int(await self._db.value(query, (status,)))

    async def wake(self) -> None:
        self.worker.wake()

    async def attempt(self, entry: LedgerEntry, seconds: float = DEADLINE) -> Outcome:
        request = ApplyErasureRequest(ledger=self._ledger.identity, entry=entry, origin=self._origins.get(entry.id))
        try:
            reply = await call(self._redaction.stub.ApplyErasure, request, seconds)
            outcome = Outcome.HIDDEN
        except ApiError as error:
            reply, outcome = ApplyErasureResponse(problem=error.detail), Outcome.FAILED
        with suppress(ApiError):  # if the ledger is down, the job is taken up again when its lease ends
            await self._record(entry, reply)
            if reply.checks:
                self._origins.pop(entry.id, None)
                return Outcome.COMPLETE
        return outcome

    async def _record(self, entry: LedgerEntry, reply: ApplyErasureResponse) -> None:
        job = {"id": entry.id, "erased": reply.erased}
        if reply.HasField("problem"):
            if await self._db.value(_FAILURE, job | {"problem": reply.problem, "limit": self._limit}) == "dead":
                log.error("erasure %s is dead: %s. POST /v1/erasures/%s/retry", entry.id, reply.problem, entry.id)
            return
        checks = Certificate(checks=reply.checks).SerializeToString()
        await self._db.execute(_PROGRESS, job | {"kept": reply.kept, "checks": checks, "complete": bool(reply.checks)})

    async def _run_due(self) -> bool:
        """One slice of each, so that a large erasure does not keep the others waiting."""
        orders = await self._ledger.orders(await self._db.column(_CLAIM, (LEASE, AT_ONCE)))
        await asyncio.gather(*(self.attempt(order.entry(), BACKGROUND_DEADLINE) for order in orders))
        return bool(orders)
