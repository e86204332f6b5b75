"""Deleting memories' rows, and what is left in their place."""

from collections.abc import Sequence
from uuid import UUID

from memoranda.v1.ledger_pb2 import ErasureTarget, GetTombstoneRequest, Tombstone
from memoranda_common.access.caller import Caller
from memoranda_common.errors import not_found
from memoranda_common.postgres import Database
from memoranda_memory.app import App
from memoranda_memory.erasure.order import Order

# A listed target gets its tombstone even where a restore has left no row of it, so that no import brings it back.
_BURY = """
with gone as (delete from memory.memories where id = any(%(ids)s) returning id, workspace_id, audience)
insert into memory.tombstones (memory_id, workspace_id, audience, tenant_id, erasure_id)
select *, %(tenant)s, %(erasure)s from (
    select * from gone
    union all select * from unnest(%(listed)s::uuid[], %(workspaces)s::uuid[], %(audiences)s::uuid[])) buried
on conflict do nothing"""
_FIND = """
select erasure_id::text, workspace_id::text, audience::text from memory.tombstones
where memory.reconciled() and memory_id = %s and tenant_id = %s"""


async def bury(db: Database, order: Order, ids: Sequence[UUID]) -> None:
    """Every row that belongs to these memories goes with them, through its foreign key."""
    parameters = {
        "ids": list(ids),
        "tenant": order.tenant_id,
        "erasure": order.id,
        "listed": order.target_ids,
        "workspaces": [target.workspace_id for target in order.entry.targets],
        "audiences": [target.audience for target in order.entry.targets],
    }
    await db.execute(_BURY, parameters)


async def get_tombstone(app: App, _: Caller, request: GetTombstoneRequest) -> Tombstone:
    for erasure_id, workspace_id, audience in await app.db.rows(_FIND, (request.memory_id, request.tenant_id)):
        target = ErasureTarget(memory_id=request.memory_id, workspace_id=workspace_id, audience=audience)
        return Tombstone(target=target, erasure_id=erasure_id)
    raise not_found("tombstone")
