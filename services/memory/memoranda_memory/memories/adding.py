"""A caller's writes, one or many: what it may write, and what that supersedes."""

from collections.abc import Sequence
from uuid import UUID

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
from memoranda_memory.memories.screened import Screened, screen_all
from memoranda_memory.memories.storing import Stored, store_screened
from memoranda_memory.supersession import succession


async def add_memory(app: App, caller: Caller, request: api.AddMemoryRequest) -> api.AddMemoryResponse:
    ((memory, deduplicated, redactions),) = await _write(app, caller, [Draft.of(caller.subject, request)])
    shown = present(memory, caller, as_sent=True)
    return api.AddMemoryResponse(memory=shown, deduplicated=deduplicated, redactions=redactions)


async def add_memories(app: App, caller: Caller, request: api.AddMemoriesRequest) -> api.AddMemoriesResponse:
    drafts = [Draft.of(caller.subject, item, f"items[{index}].") for index, item in enumerate(request.items)]
    stored = await _write(app, caller, drafts)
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
    """Write as part of a change that is already under way."""
    return await _add_screened(journal, caller, await _admit(journal.app, caller, drafts))


async def _write(app: App, caller: Caller, drafts: Sequence[Draft]) -> list[Stored]:
    screened = await _admit(app, caller, drafts)  # it can take seconds, so it holds no lock meanwhile
    async with changing(app, caller.actor) as journal:
        stored = await _add_screened(journal, caller, screened)
    app.usage.meter(caller.workspace, "write", len(drafts))
    return stored


async def _admit(app: App, caller: Caller, drafts: Sequence[Draft]) -> list[Screened]:
    for draft in drafts:
        ownership.require_may_write(caller, draft.writer, draft.type, draft.visibility)
    return await screen_all(drafts, await app.policies.of(caller.workspace))


async def _add_screened(journal: Journal, caller: Caller, screened: Sequence[Screened]) -> list[Stored]:
    db, place, drafts = journal.app.db, Place.of(caller), [item.draft for item in screened]
    target_ids = [draft.supersedes for draft in drafts if draft.supersedes]
    targets = await reach.find_all(db, caller, target_ids, lock=True) if target_ids else {}
    for draft in drafts:
        if draft.supersedes and draft.supersedes not in targets:
            raise ApiError("not_found", f"{draft.path}supersedes names no memory that you can see")
    for target in targets.values():
        ownership.require_may_change(caller, target)
    source_ids = {source for draft in drafts for source in draft.derived_from}
    if source_ids and await reach.hold(db, caller, list(source_ids)) < len(source_ids):
        raise ApiError("not_found", "derivedFrom names a memory that you cannot see")
    for draft in drafts:
        ownership.require_owner_field(draft.writer, draft.visibility)

    stored = await store_screened(journal, place, screened)
    replaced: set[UUID] = set()
    for index, (draft, (memory, _, _)) in enumerate(zip(drafts, stored, strict=True)):
        if draft.supersedes:
            succession.require_replaceable(targets[draft.supersedes], memory, caller.audience_key)
            if memory.state == "active":
                targets[draft.supersedes] = await succession.supersede(journal, targets[draft.supersedes], memory)
                replaced.add(draft.supersedes)
        elif memory.id in replaced:  # an earlier item has changed the memory that this one seemed to repeat
            (stored[index],) = await store_screened(journal, place, [screened[index]])
    return stored
