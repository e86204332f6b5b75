"""Following the ledger, so that a restored database serves nothing until it has every erasure again."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

import grpc

from memoranda.v1.ledger_pb2 import LedgerEntry, LedgerPosition, ReadLedgerRequest, ReadLedgerResponse
from memoranda_common.errors import ApiError, Contention
from memoranda_common.fields import optional
from memoranda_common.workers import Worker, working
from memoranda_memory.app import App
from memoranda_memory.erasure import ledger
from memoranda_memory.erasure.applying import replay
from memoranda_memory.erasure.order import IN_BATCHES, Order

log = logging.getLogger(__name__)

LOOK_EVERY_SECONDS = 0.2
READ_EVERY_SECONDS = 1.0

_STATE = """
select memory.incarnation(), reconciled_for, ledger_id::text, number, entry_id::text, digest,
       array(select id::text from memory.erasures where not (read and applied))
from memory.installation, memory.ledger_position"""
# For a restore of some tables only, which leaves an erasure marked as applied and its memories back in place.
_REOPEN = """
update memory.erasures set applied = false, at_workspace = default, at_ordinal = default
where id in (select erasure_id from memory.tombstones join memory.memories on memories.id = memory_id)"""
_MOVE = """
update memory.ledger_position set ledger_id = %s, number = %s, entry_id = %s, digest = %s
where digest = %s and memory.incarnation() = %s"""
_REGISTER = """
insert into memory.erasures as e (id, read) select unnest(%s::uuid[]), true
on conflict (id) do update set read = true returning id::text, applied"""
_STAMP = "update memory.installation set reconciled_for = %(incarnation)s where memory.incarnation() = %(incarnation)s"


class _State(NamedTuple):
    incarnation: str
    reconciled_for: str | None
    ledger_id: str | None
    number: int
    entry_id: str | None
    digest: bytes
    open_ids: list[str]

    @property
    def serving(self) -> bool:
        return self.reconciled_for == self.incarnation

    @property
    def has_new_tables(self) -> bool:
        """An incarnation starts with the file of the memories, which a mere restart leaves as it is."""
        return self.reconciled_for is not None and self.reconciled_for.split()[0] != self.incarnation.split()[0]


class Follower:
    def __init__(self, app: App) -> None:
        self._app = app
        self._db = app.db
        self._caught_up = asyncio.Event()
        self._read_at = 0.0
        self._reopened_for: str | None = None
        self._replayed = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with working([Worker("the check against the erasure ledger", self._step, LOOK_EVERY_SECONDS)]):
            await self._caught_up.wait()
            yield

    async def check(self) -> None:
        await self._db.execute("select memory.reconciled()")

    async def _step(self) -> bool:
        state = await self._state()
        if state.serving and self._caught_up.is_set() and time.monotonic() < self._read_at + READ_EVERY_SECONDS:
            return False
        page = await self._read(state)
        lacking = await self._register(state, page)
        if state.serving and any(entry.complete for entry in lacking):
            await self._stop_serving()  # it was rolled back in a way that left its incarnation as it was
            return True
        for entry in lacking:
            if not state.serving:
                await replay(self._app, Order(page.ledger, entry))
                self._replayed += entry.complete
            elif not self._caught_up.is_set() and entry.kind not in IN_BATCHES:
                await self._help_along(Order(page.ledger, entry))
        if page.has_more:
            return True
        if not state.serving:
            await self._start_serving(state)
        self._read_at = time.monotonic()
        self._caught_up.set()
        return False

    async def _state(self) -> _State:
        states = await self._db.records(_State, _STATE)
        if states and states[0].serving:
            return states[0]
        await self._db.execute("select memory.require_whole()")
        if not states:
            raise Contention
        if self._reopened_for != states[0].incarnation:
            await self._db.execute(_REOPEN)
            self._reopened_for = states[0].incarnation
        # Read again: the first reading may date from before the restore's last rows.
        (state,) = await self._db.records(_State, _STATE)
        if state.incarnation != states[0].incarnation:
            raise Contention
        return state

    async def _read(self, state: _State) -> ReadLedgerResponse:
        after = LedgerPosition(
            ledger_id=state.ledger_id or "", number=state.number, entry_id=state.entry_id, digest=state.digest
        )
        try:
            return await ledger.read(ReadLedgerRequest(after=after, open_ids=state.open_ids))
        except grpc.aio.AioRpcError as failure:
            error = ApiError.from_rpc(failure)
        if error.code == "blocked" and state.serving:
            await self._stop_serving()
        raise error

    async def _register(self, state: _State, page: ReadLedgerResponse) -> list[LedgerEntry]:
        """Move the position past the page, and return those of its entries that are not applied yet."""
        if not page.entries and state.ledger_id:
            return []
        to = page.position
        async with self._db.transaction():
            move = (to.ledger_id, to.number, optional(to, "entry_id"), to.digest, state.digest, state.incarnation)
            if not await self._db.execute(_MOVE, move):
                raise Contention  # with another replica, or with a restore
            applied = dict(await self._db.rows(_REGISTER, ([entry.id for entry in page.entries],)))
        return [entry for entry in page.entries if not applied[entry.id]]

    async def _help_along(self, order: Order) -> None:
        """At a start, apply what a crash has interrupted. Its job retries it, so a failure need not stop the start."""
        try:
            await replay(self._app, order)
        except Exception:
            log.exception("erasure %s is left to its job", order.id)

    async def _stop_serving(self) -> None:
        await self._db.execute("update memory.installation set reconciled_for = null")

    async def _start_serving(self, state: _State) -> None:
        self._app.authenticator.forget()
        if not await self._db.execute(_STAMP, {"incarnation": state.incarnation}):
            raise Contention
        replayed, self._replayed, self._reopened_for = self._replayed, 0, None
        if replayed:
            log.info("the database was restored: %d erasures were applied again", replayed)
        if replayed or state.has_new_tables:
            await self._app.index.reconcile()
