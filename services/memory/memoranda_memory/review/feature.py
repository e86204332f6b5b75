from uuid import UUID

from memoranda.v1 import memory_pb2 as api
from memoranda_common.access.caller import Caller
from memoranda_common.errors import ApiError, not_found
from memoranda_common.telemetry.metrics import gauge
from memoranda_memory.app import App, Feature
from memoranda_memory.memories import reach
from memoranda_memory.memories.journal import Journal, changing, lifecycle
from memoranda_memory.memories.record import COLUMNS, NEXT_VERSION, Memory
from memoranda_memory.supersession import succession

_QUARANTINED = f"""
select m.supersedes_on_release, {COLUMNS} from memory.memories m
where m.id = %(id)s and m.state = 'quarantined' and m.tenant_id = %(tenant)s and {reach.SERVABLE}
  and coalesce(m.workspace_id = %(workspace)s::uuid, m.visibility = 'tenant') for no key update"""
_DECIDE = f"""
update memory.memories m set state = %s, quarantine_reasons = %s, supersedes_on_release = null, {NEXT_VERSION}
where id = %s returning {COLUMNS}"""
_WAITING = "select count(*) from memory.memories where state = 'quarantined'"
_TARGET = f"select {COLUMNS} from memory.memories m where m.id = %s and {reach.SERVABLE} for no key update"


async def review_memory(app: App, caller: Caller, request: api.ReviewMemoryRequest) -> api.ReviewMemoryResponse:
    release = request.action == api.REVIEW_ACTION_RELEASE
    status = "released" if release else "rejected"
    async with changing(app, caller.actor) as journal:
        await succession.lock_lines(app.db, caller.tenant_id)
        before, target_id = await _quarantined(app, caller, UUID(request.id))
        verdict = ("active", []) if release else ("rejected", before.quarantine_reasons)
        (memory,) = await app.db.records(Memory, _DECIDE, (*verdict, before.id))
        journal.remember(memory, "REVIEW", before.state, memory.state)
        journal.announce(memory, "policy_change", lifecycle(before), lifecycle(memory), status)
        if release and target_id:
            await _supersede_if_still_possible(journal, caller, target_id, memory)
        elif not release:  # an update may have sent a successor into quarantine
            await succession.mend_lines(journal, [memory.id], "successor_rejected")
    return api.ReviewMemoryResponse(id=str(memory.id), status=status)


async def _quarantined(app: App, caller: Caller, memory_id: UUID) -> tuple[Memory, UUID | None]:
    """The memory, and the one that it was written to supersede. Only the key's binding limits the reach."""
    row = await app.db.row(
        _QUARANTINED, {"id": memory_id, "tenant": caller.tenant_id, "workspace": caller.workspace_id}
    )
    memory = Memory._make(row[1:]) if row else None
    if not (
        row and memory and all(b in (None, own) for b, own in zip(caller.key.binding, memory.subject, strict=True))
    ):
        raise not_found("quarantined memory")
    if memory.visibility == "tenant" and not caller.key.can("admin"):
        raise ApiError("policy_denied", "a tenant-wide memory is reviewed only by an admin")
    return memory, row[0]


async def _supersede_if_still_possible(journal: Journal, caller: Caller, target_id: UUID, successor: Memory) -> None:
    """The target may have been erased, shared or superseded while its successor waited."""
    for target in await journal.app.db.records(Memory, _TARGET, (target_id,)):
        try:
            succession.require_replaceable(target, successor, caller.audience_key)
            await succession.require_no_cycle(journal.app.db, target, successor)
        except ApiError:
            return
        await succession.supersede(journal, target, successor)


def feature(app: App) -> Feature:
    waiting = gauge("memoranda.quarantine.size", "Memories that wait for review", lambda: app.db.value(_WAITING))
    return Feature(app.serve(ReviewMemory=review_memory), workers=waiting)
