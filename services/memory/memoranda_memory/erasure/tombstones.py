"""Deleting memories' rows, and what is left in their place."""

from collections.abc import AsyncIterator, Sequence
from uuid import UUID

from memoranda.v1.ledger_pb2 import ErasureTarget, GetTombstoneRequest, Tombstone
from memoranda_common.access.caller import Caller
from memoranda_common.erasure_targets import target_columns, targets_of
from memoranda_common.errors import not_found
from memoranda_common.postgres import Database
from memoranda_memory.app import App
from memoranda_memory.erasure.order import Order

PAGE = 1000
# A listed target gets its tombstone even where a restore has left no row of it, so that no import brings it back.
_BURY = """
with gone as (delete from memory.memories where id = any(%s) returning id, workspace_id, audience)
insert into memory.tombstones (memory_id, workspace_id, audience, tenant_id, erasure_id)
select *, %s, %s from (
    select * from gone
    union all select * from unnest(%s::uuid[], %s::uuid[], %s::uuid[])) buried
on conflict do nothing"""
_LEFT_BY = f"""
select t.memory_id::text, workspace_id::text, audience::text from memory.tombstones t
where erasure_id = %s and t.memory_id > %s order by t.memory_id limit {PAGE}"""
_FIND = """
select erasure_id::text, workspace_id::text, audience::text from memory.tombstones
where memory.reconciled() and memory_id = %s and tenant_id = %s"""


async def bury(db: Database, order: Order, ids: Sequence[UUID]) -> None:
    """Every row that belongs to these memories goes with them, through its foreign key."""
    await db.execute(_BURY, (list(ids), order.tenant_id, order.id, *target_columns(order.entry.targets)))


async def left_by(db: Database, order: Order) -> AsyncIterator[Sequence[ErasureTarget]]:
    """What the order has erased, page by page."""
    if order.entry.targets:
        yield order.entry.targets
        return
    after = str(UUID(int=0))
    while page := targets_of(await db.rows(_LEFT_BY, (order.id, after))):
        yield page
        after = page[-1].memory_id


async def get_tombstone(app: App, _: Caller, request: GetTombstoneRequest) -> Tombstone:
    for erasure_id, workspace_id, audience in await app.db.rows(_FIND, (request.memory_id, request.tenant_id)):
        target = ErasureTarget(memory_id=request.memory_id, workspace_id=workspace_id, audience=audience)
        return Tombstone(target=target, erasure_id=erasure_id)
    raise not_found("tombstone")
