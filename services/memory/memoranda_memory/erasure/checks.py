"""Looking in each store for what an entry should have removed. These checks become its certificate."""

from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import UUID

from cachetools import TTLCache

from memoranda.v1.erasure_pb2 import Certificate
from memoranda_common.fields import timestamp
from memoranda_common.postgres import Database
from memoranda_memory.app import App
from memoranda_memory.erasure import tombstones
from memoranda_memory.erasure.catalogue import Reference, references_to
from memoranda_memory.erasure.order import Order
from memoranda_memory.erasure.selection import WORKSPACES, Selection, each_workspace

Check = Certificate.Check
_holders: TTLCache[str, list[Reference]] = TTLCache(1, 60)  # a rolling upgrade may add a table


async def check_stores(app: App, order: Order, selection: Selection | None) -> list[Check]:
    db = app.db
    if order.kind == "key":
        found = await db.value("select count(*) from memory.keys where id = %s", (order.entry.key_id,))
        return [_check("postgres", "the key, in memory.keys", found)]
    if not (holders := _holders.get("memories")):
        holders = [Reference("memory.memories", "id"), *await references_to(db, "memory.memories")]
        _holders["memories"] = holders
    rows = points = 0
    async for page in tombstones.left_by(db, order):
        ids = [UUID(target.memory_id) for target in page]
        rows += await _count(db, holders, "%(ids)s", {"ids": ids})
        points += await _points_left(app, ids)
    checks = [
        _check("postgres", f"rows of the erased memories, in {_tables(holders)}", rows),
        _check("qdrant", "points of the erased memories, in every collection", points),
    ]
    if order.kind == "subject":
        checks.append(await _check_subject(db, selection))
    elif selection:
        checks += await _check_workspaces(db, selection)
    return checks


async def _points_left(app: App, ids: Sequence[UUID]) -> int:
    """A write that was under way, or an earlier failure, may have left some. They get one more chance to go."""
    if not await app.index.count(ids):
        return 0
    await app.index.refresh(ids)
    return await app.index.count(ids)


async def _check_subject(db: Database, selection: Selection | None) -> Check:
    found = 0
    if selection:
        runs = f"select count(*) from {each_workspace('memory.runs r', selection.runs)} r"
        found = (await selection.count(db))[0] + await db.value(runs, selection.parameters)
    return _check("postgres", "memories and runs of the subject, received up to the cut-off", found)


async def _check_workspaces(db: Database, selection: Selection) -> list[Check]:
    holders = await references_to(db, "memory.workspaces")
    others = [holder for holder in holders if holder.table != "memory.memories"]
    found = (await selection.count(db))[0] + await _count(db, others, f"array({WORKSPACES})", selection.parameters)
    feed_rows = await db.value("select feed.forget(%(tenant)s, %(workspace)s::uuid)", selection.parameters)
    return [
        _check("postgres", f"rows of the deleted workspaces, in {_tables(holders)}", found),
        _check("feed", "changes and deliveries, other than the notice of this deletion", int(feed_rows)),
    ]


async def _count(db: Database, holders: Sequence[Reference], ids: str, parameters: dict[str, object]) -> int:
    counts = " + ".join(f"(select count(*) from {table} where {column} = any({ids}))" for table, column in holders)
    return int(await db.value(f"select {counts} where memory.reconciled()", parameters))


def _tables(holders: Sequence[Reference]) -> str:
    return ", ".join(dict.fromkeys(holder.table for holder in holders))


def _check(store: str, checked: str, found: int) -> Check:
    return Check(store=store, checked=checked, found=found, checked_at=timestamp(datetime.now(UTC)))
