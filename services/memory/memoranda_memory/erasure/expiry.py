"""Finding what is past its `expiresAt`, or past its workspace's retention period."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memoranda.v1.ledger_pb2 import ErasurePlan, LedgerEntry, PlanExpiryRequest, PlanExpiryResponse
from memoranda.v1.resources_pb2 import Scope
from memoranda_common.access.caller import Caller
from memoranda_common.access.pseudonyms import Held
from memoranda_common.fields import optional_time, timestamp
from memoranda_common.postgres import Database
from memoranda_memory.app import App
from memoranda_memory.erasure.order import Order
from memoranda_memory.erasure.planning import doubles_of, plan_of
from memoranda_memory.memories.record import COLUMNS, Memory

AT_ONCE = 250
_UNHELD = """
workspace_id <> all(%(held_workspaces)s::uuid[]) and (user_id is null or
    (workspace_id, user_id) not in (select * from unnest(%(user_workspaces)s::uuid[], %(users)s::text[])))"""
_IS_EMPTY = "not exists (select from memory.memories where run_key = r.run_key)"
_DUE = f"""
with w as (select id, tenant_id, now() - retention_days * interval '1 day' as cutoff from memory.workspaces
           where retention_days is not null and deleted_at is null and id <> all(%(held_workspaces)s::uuid[]))
(select 'expiry', tenant_id, workspace_id, user_id, id, null::timestamptz from memory.memories
 where memory.reconciled() and expires_at <= now() and {_UNHELD} order by expires_at limit {AT_ONCE})
union all
(select 'retention', w.tenant_id, w.id, m.user_id, m.id, w.cutoff from w, lateral
    (select id, user_id from memory.memories where workspace_id = w.id and received_at <= w.cutoff and {_UNHELD}
     order by received_at limit {AT_ONCE}) m limit {AT_ONCE})
union all
(select 'retention', w.tenant_id, w.id, r.user_id, null, w.cutoff from w, lateral
    (select user_id from memory.runs r where workspace_id = w.id and created_at <= w.cutoff and {_UNHELD}
     and {_IS_EMPTY} limit 1) r limit {AT_ONCE})"""
# A repeat from now on is a new memory. One that came just before has made its memory young again.
_GIVE_UP = f"""
with due as (update memory.memories m set fingerprint = null
             where id = any(%s) and received_at <= coalesce(%s, received_at) returning {COLUMNS})
select * from due order by id"""
_OLD_RUNS = f"select run_key, user_id from memory.runs r where workspace_id = %s and created_at <= %s and {_IS_EMPTY}"


class _Due(NamedTuple):
    kind: str
    tenant_id: UUID
    workspace_id: UUID
    user_id: str | None
    memory_id: UUID | None  # None for a run that has only its goal left
    cutoff: datetime | None


async def plan_expiry(app: App, _: Caller, request: PlanExpiryRequest) -> PlanExpiryResponse:
    groups: defaultdict[tuple[str, UUID], list[_Due]] = defaultdict(list)
    for due in await _due(app.db, Held(request.ledger, request.holds)):
        groups[due.kind, due.workspace_id].append(due)
    return PlanExpiryResponse(plans=[await _plan(app.db, group) for group in groups.values()])


async def erase_old_runs(db: Database, order: Order) -> None:
    """A run's goal is as old as the run, but stays while one of its entries does."""
    runs = await db.rows(_OLD_RUNS, (order.workspace_id, optional_time(order.entry, "cutoff")))
    if unheld := [run_key for run_key, user_id in runs if not order.held.covers(order.workspace_id, user_id)]:
        await db.execute(f"delete from memory.runs r where run_key = any(%s) and {_IS_EMPTY}", (unheld,))


async def _due(db: Database, held: Held) -> list[_Due]:
    """A hold knows its user only by a pseudonym, so each held user is left out once they have turned up."""
    spared: set[tuple[UUID, str | None]] = set()
    while True:
        parameters = {
            "held_workspaces": list(held.whole_workspaces),
            "user_workspaces": [workspace_id for workspace_id, _ in spared],
            "users": [user_id for _, user_id in spared],
        }
        found = await db.records(_Due, _DUE, parameters)
        if not (covered := {owner for owner in {(d.workspace_id, d.user_id) for d in found} if held.covers(*owner)}):
            return found
        spared |= covered


async def _plan(db: Database, group: list[_Due]) -> ErasurePlan:
    first, ids = group[0], [due.memory_id for due in group if due.memory_id]
    memories = await db.records(Memory, _GIVE_UP, (ids, first.cutoff))
    if first.kind == "expiry":  # a merged restatement has its own time, and is valid again until then
        memories += await doubles_of(db, ids, merged=False)
    if memories:
        plan = plan_of(first.kind, memories)
    else:
        entry = LedgerEntry(kind=first.kind, tenant_id=str(first.tenant_id), workspace_id=str(first.workspace_id))
        plan = ErasurePlan(entry=entry, owners=[Scope(workspace_id=entry.workspace_id, user_id=first.user_id)])
    plan.entry.MergeFrom(LedgerEntry(cutoff=timestamp(first.cutoff)))
    return plan
