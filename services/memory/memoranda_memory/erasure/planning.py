"""What an erasure would cover, and whether its caller may ask for it."""

import asyncio
from collections.abc import Sequence
from uuid import UUID

from memoranda.v1.erasure_pb2 import CASCADE_ERASE, CASCADE_TRUE
from memoranda.v1.ledger_pb2 import ErasurePlan, ErasureTarget, LedgerEntry, PlanErasureRequest
from memoranda.v1.resources_pb2 import Scope
from memoranda_common.access.caller import Caller
from memoranda_common.errors import not_found
from memoranda_common.fields import id_text, optional, timestamp
from memoranda_common.postgres import Database
from memoranda_memory.app import App
from memoranda_memory.erasure.selection import Selection, each_workspace
from memoranda_memory.memories import ownership, reach
from memoranda_memory.memories.record import COLUMNS, Memory
from memoranda_memory.supersession.dependents import DEPENDENTS

_REACHED_DEPENDENTS = f"""
with {DEPENDENTS}
select {COLUMNS} from memory.memories m where m.id = any(array(select id from dependent)) and {reach.REACHABLE}"""

# The entry that a memory was promoted from, if equal, and the restatements that were merged into it.
_DOUBLES = f"""
with recursive double (id) as (
    select unnest(%(ids)s::uuid[])
    union
    select next.id from double, lateral (
        select id from memory.memories where superseded_by = double.id and supersession_reason = 'merged' and %(merged)s
        union all
        select entry.id from memory.memories promoted join memory.memories entry on entry.id = promoted.entry_id
        where promoted.id = double.id and entry.content = promoted.content
          and (entry.visibility <> 'tenant' or promoted.visibility = 'tenant')) next
)
select {COLUMNS} from memory.memories m
where m.id = any(array(select id from double except select unnest(%(ids)s::uuid[])))"""

# Not flushed: after a crash of Postgres, every recorded delete is applied before anything is served.
_MARK = """
update memory.memories set delete_was_planned = true where id = any(%s) and fingerprint is not null
returning set_config('synchronous_commit', 'off', true)"""
# The transactions that may have given a row its time, and have not committed it. Asking stalls nobody.
_WRITERS = """
select virtualtransaction from pg_locks
where database = (select oid from pg_database where datname = current_database()) and mode = 'RowExclusiveLock'
  and relation in (to_regclass('memory.memories'), to_regclass('memory.runs'))"""

_EXISTS = {
    "key": "select from memory.keys where id = %(id)s and tenant_id = %(tenant)s",
    "workspace": "select from memory.workspaces where id = %(id)s and tenant_id = %(tenant)s and deleted_at is null",
    "tenant": "select from memory.tenants where id = %(id)s and deleted_at is null",
}


async def plan_erasure(app: App, _: Caller, request: PlanErasureRequest) -> ErasurePlan:
    caller = Caller.forwarded(request.caller)
    if request.kind == "memory":
        return await _plan_delete(app.db, caller, request)
    if request.kind == "subject":
        return await _plan_subject(app.db, caller, optional(request, "run_id"))
    resource_id = UUID(request.id)
    query = f"{_EXISTS[request.kind]} and memory.reconciled()"
    if not await app.db.rows(query, {"id": resource_id, "tenant": caller.tenant_id}):
        raise not_found(request.kind)
    entry = LedgerEntry(kind=request.kind, tenant_id=str(caller.tenant_id))
    setattr(entry, f"{request.kind}_id", str(resource_id))
    return ErasurePlan(entry=entry)


async def doubles_of(db: Database, ids: Sequence[UUID], *, merged: bool) -> list[Memory]:
    """The other memories that say the same as these, and are erased with them."""
    return await db.records(Memory, _DOUBLES, {"ids": list(ids), "merged": merged})


def plan_of(kind: str, memories: Sequence[Memory]) -> ErasurePlan:
    first = memories[0]
    targets = [
        ErasureTarget(memory_id=str(memory.id), workspace_id=str(memory.workspace_id), audience=str(memory.audience))
        for memory in memories
    ]
    owners = {(memory.workspace_id, memory.user_id) for memory in memories}
    return ErasurePlan(
        entry=LedgerEntry(
            kind=kind, tenant_id=str(first.tenant_id), workspace_id=str(first.workspace_id), targets=targets
        ),
        owners=[Scope(workspace_id=str(workspace_id), user_id=user_id) for workspace_id, user_id in owners],
    )


async def _plan_delete(db: Database, caller: Caller, request: PlanErasureRequest) -> ErasurePlan:
    memory = await reach.find(db, caller, UUID(request.id))
    ownership.require_may_change(caller, memory)
    memories = [memory]
    if request.cascade == CASCADE_ERASE:
        parameters = {"sources": [memory.id], "spared": [memory.id], **reach.parameters(caller)}
        dependents = await db.records(Memory, _REACHED_DEPENDENTS, parameters)
        memories += [dependent for dependent in dependents if ownership.may_change(caller, dependent)]
    memories += await doubles_of(db, [memory.id for memory in memories], merged=True)
    await db.execute(_MARK, ([memory.id for memory in memories],))
    plan = plan_of("memory", memories)
    plan.entry.flag_dependents = request.cascade in (CASCADE_TRUE, CASCADE_ERASE)
    return plan


async def _plan_subject(db: Database, caller: Caller, run_id: str | None) -> ErasurePlan:
    cutoff = await db.value("select clock_timestamp() where memory.reconciled()")
    await _await_writes_under_way(db)  # the cut-off covers them, so the holds must be checked against their owners
    names = {column: name for column, name in {**caller.subject._asdict(), "run_id": run_id}.items() if name}
    selection = Selection(caller.tenant_id, caller.workspace_id, names, cutoff)
    query = f"""
        select m.workspace_id, m.user_id, count(*) from {each_workspace("memory.memories m", selection.memories)} m
        group by 1, 2
        union select r.workspace_id, r.user_id, 0 from {each_workspace("memory.runs r", selection.runs)} r"""
    owners = await db.rows(query, selection.parameters)
    entry = LedgerEntry(
        kind="subject",
        tenant_id=str(caller.tenant_id),
        workspace_id=id_text(caller.workspace_id),
        cutoff=timestamp(cutoff),
    )
    return ErasurePlan(
        entry=entry,
        owners=[Scope(workspace_id=str(workspace_id), user_id=user_id) for workspace_id, user_id, _ in owners],
        count=sum(count for _, _, count in owners),
    )


async def _await_writes_under_way(db: Database) -> None:
    writers = set(await db.column(_WRITERS))
    while writers:
        await asyncio.sleep(0.01)
        writers.intersection_update(await db.column(_WRITERS))
