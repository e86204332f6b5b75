"""Carrying out a ledger entry, for its job or in a replay. Doing it twice, or in two places at once, is harmless."""

import time
from uuid import UUID

from memoranda.v1.ledger_pb2 import ApplyErasureRequest, ApplyErasureResponse
from memoranda_common.access.caller import Caller
from memoranda_common.errors import ApiError
from memoranda_memory.app import App
from memoranda_memory.erasure import batches, expiry, ledger, purging, tombstones
from memoranda_memory.erasure.checks import check_stores
from memoranda_memory.erasure.order import IN_BATCHES, Order, Progress
from memoranda_memory.erasure.selection import Selection, selection_of
from memoranda_memory.memories.journal import Journal, changing

SLICE_SECONDS = 1.0

# Locks the entry's row. A job may not touch a database that is being restored, or that follows another ledger.
_TAKE = f"""
insert into memory.erasures as e (id) select %(id)s from memory.ledger_position
where (%(replaying)s or memory.reconciled()) and ledger_id = %(ledger)s
on conflict (id) do update set read = e.read returning {", ".join(Progress._fields)}"""
_SAVE = f"update memory.erasures set ({', '.join(Progress._fields)}) = (%s, %s, %s, %s, %s) where id = %s"


async def apply_erasure(app: App, _: Caller, request: ApplyErasureRequest) -> ApplyErasureResponse:
    order = Order(request.ledger, request.entry, request.origin)
    selection = await selection_of(app.db, order) if order.kind in IN_BATCHES else None
    until = time.monotonic() + SLICE_SECONDS
    progress = await _step(app, order, selection, replaying=False)
    while not progress.applied and time.monotonic() < until:
        progress = await _step(app, order, selection, replaying=False)
    reply = ApplyErasureResponse(erased=progress.erased, kept=progress.kept)
    if not progress.applied:
        return reply
    if order.kind in IN_BATCHES:
        async for page in tombstones.left_by(app.db, order):
            await ledger.keep_tombstones(order.id, page)
    try:
        checks = await check_stores(app, order, selection)
    except ApiError as error:
        reply.problem = error.detail
        return reply
    if failed := [check for check in checks if check.found]:
        reply.problem = "; ".join(f"{check.store} still holds {check.checked}" for check in failed)
        if any(check.store != "qdrant" for check in failed):
            await app.db.execute("update memory.erasures set applied = false where id = %s", (order.id,))
    else:
        reply.checks.extend(checks)
    return reply


async def replay(app: App, order: Order) -> None:
    """Apply all of an entry, also while the database is not being served."""
    selection = await selection_of(app.db, order) if order.kind in IN_BATCHES else None
    if order.kind in IN_BATCHES:  # first by id: the database may lack these memories, or know them otherwise
        async for page in ledger.kept_tombstones(order.id):
            listed = order.listing(page)
            async with changing(app, order.actor) as journal:
                erased = await batches.erase(journal, listed, selection, listed.target_ids)
            await app.index.refresh(erased)
    while not (await _step(app, order, selection, replaying=True)).applied:
        pass


async def _step(app: App, order: Order, selection: Selection | None, *, replaying: bool) -> Progress:
    """One transaction, and then the index."""
    async with changing(app, order.actor) as journal:
        taken = await app.db.records(
            Progress, _TAKE, {"id": order.id, "ledger": order.ledger.id, "replaying": replaying}
        )
        if not taken:
            raise ApiError("unavailable", "the database does not follow this erasure ledger")
        if taken[0].applied:
            return taken[0]
        if selection:
            progress, erased = await batches.erase_batch(journal, order, selection, taken[0])
        else:
            erased = await _erase_listed(journal, order)
            progress = taken[0]._replace(applied=True, erased=taken[0].erased + len(erased))
        await app.db.execute(_SAVE, (*progress, order.id))
    if erased:
        await app.index.refresh(erased)
    elif order.kind in ("key", "workspace", "tenant"):
        app.authenticator.forget()
    return progress


async def _erase_listed(journal: Journal, order: Order) -> list[UUID]:
    db, memories = journal.app.db, []
    if order.kind == "key":
        await db.execute("delete from memory.keys where id = %s", (order.entry.key_id,))
    if order.target_ids:
        memories = await purging.lock(journal, order.target_ids)
        await purging.purge(journal, order, memories)
    if order.kind == "retention":
        await expiry.erase_old_runs(db, order)
    return [memory.id for memory in memories]
