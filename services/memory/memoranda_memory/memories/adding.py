"""A caller's writes, one or many: what it may write, and what that supersedes."""

from collections.abc import Sequence

from memoranda.v1 import memory_pb2 as api
from memoranda.v1.resources_pb2 import MemoryState
from memoranda_common.access.caller import Caller
from memoranda_common.enums import number
from memoranda_common.errors import ApiError
from memoranda_memory.app import App
from memoranda_memory.memories import ownership, reach
from memoranda_memory.memories.drafts import Draft, Place
from memoranda_memory.memories.journal import Journal, changing
from memoranda_memory.memories.record import present
from memoranda_memory.memories.storing import Stored, store
from memoranda_memory.supersession import succession


async def add_memory(app: App, caller: Caller, request: api.AddMemoryRequest) -> api.AddMemoryResponse:
    async with changing(app, caller.actor) as journal:
        ((memory, deduplicated, redactions),) = await add(journal, caller, [Draft.of(caller.subject, request)])
    app.usage.meter(caller.workspace, "write")
    return api.AddMemoryResponse(memory=present(memory, caller), deduplicated=deduplicated, redactions=redactions)


async def add_memories(app: App, caller: Caller, request: api.AddMemoriesRequest) -> api.AddMemoriesResponse:
    drafts = [Draft.of(caller.subject, item, f"items[{index}].") for index, item in enumerate(request.items)]
    async with changing(app, caller.actor) as journal:
        stored = await add(journal, caller, drafts)
    app.usage.meter(caller.workspace, "write", len(drafts))
    return api.AddMemoriesResponse(
        results=[
            api.AddMemoriesResponse.Result(
                id=str(memory.id),
                state=number(MemoryState, memory.state),
                deduplicated=deduplicated,
                redactions=redactions,
            )
            for memory, deduplicated, redactions in stored
        ]
    )


async def add(journal: Journal, caller: Caller, drafts: Sequence[Draft]) -> list[Stored]:
    db = journal.app.db
    for draft in drafts:
        ownership.require_may_write(caller, draft.writer, draft.type, draft.visibility)

    target_ids = [draft.supersedes for draft in drafts if draft.supersedes]
    targets = await reach.find_all(db, caller, target_ids, lock=True) if target_ids else {}
    if not targets.keys() >= set(target_ids):
        raise ApiError("not_found", "supersedes names no memory that you can see")
    for target in targets.values():
        ownership.require_may_change(caller, target)
    source_ids = {source for draft in drafts for source in draft.derived_from}
    if source_ids and await reach.hold(db, caller, list(source_ids)) < len(source_ids):
        raise ApiError("not_found", "derivedFrom names a memory that you cannot see")
    for draft in drafts:
        ownership.require_owner_field(draft.writer, draft.visibility)

    stored = await store(journal, Place.of(caller), drafts)
    for draft, (successor, _, _) in zip(drafts, stored, strict=True):
        if draft.supersedes:
            succession.require_replaceable(targets[draft.supersedes], successor, caller.audience_key)
            if successor.state == "active":
                targets[draft.supersedes] = await succession.supersede(journal, targets[draft.supersedes], successor)
    return stored
