"""Changing a memory's content."""

import re
from uuid import UUID

from memoranda.v1 import memory_pb2 as api
from memoranda.v1.resources_pb2 import MemoryState
from memoranda_common.access.caller import Caller
from memoranda_common.enums import number
from memoranda_common.errors import ApiError
from memoranda_memory.app import App
from memoranda_memory.entities.names import names_in
from memoranda_memory.memories import ownership, reach
from memoranda_memory.memories.journal import Journal, changing, lifecycle
from memoranda_memory.memories.record import COLUMNS, NEXT_VERSION, Memory
from memoranda_memory.memories.screened import screen_content, state_for

_ENTITY_TAG = re.compile(r'(?:W/)?"[^"]*"|[^,\s]+')
_REWRITE = f"""
update memory.memories m set content = %s, entities = %s, state = %s, quarantine_reasons = %s, {NEXT_VERSION}
where id = %s returning {COLUMNS}"""


async def update_memory(app: App, caller: Caller, request: api.UpdateMemoryRequest) -> api.UpdateMemoryResponse:
    async with changing(app, caller.actor) as journal:
        memory = await reach.find(app.db, caller, UUID(request.id), lock=True)
        ownership.require_may_change(caller, memory)
        ownership.require_may_write(caller, memory.subject, memory.type, memory.visibility)
        ownership.require_active(memory)
        _require_version(request, memory.version)
        content, redactions, reasons = await screen_content(request.content, await app.policies.of(memory.workspace_id))
        memory = await rewrite(journal, memory, content, reasons)
        await app.withdraw_text(journal, [memory.id])
    app.usage.meter(memory.workspace_id, "write")
    return api.UpdateMemoryResponse(
        id=str(memory.id), version=memory.version, state=number(MemoryState, memory.state), redactions=redactions
    )


async def rewrite(
    journal: Journal, before: Memory, content: str, quarantine_reasons: list[str], *, keep_revision: bool = True
) -> Memory:
    """Give a locked memory new, screened content. Without `keep_revision`, the history does not keep the old text."""
    state = state_for(quarantine_reasons) if before.state == "active" else before.state
    reasons = quarantine_reasons or before.quarantine_reasons
    journal.embed_ahead([before._replace(content=content, state=state)])
    (memory,) = await journal.app.db.records(Memory, _REWRITE, (content, names_in(content), state, reasons, before.id))
    journal.remember(memory, "UPDATE", old=before.content if keep_revision else None)
    old, new = (lifecycle(side) | {"version": str(side.version)} for side in (before, memory))
    journal.announce(memory, "update", old, new, "content")
    return memory


def _require_version(request: api.UpdateMemoryRequest, current: int) -> None:
    matches = not request.HasField("version") or request.version == current
    if request.HasField("if_match") and request.if_match.strip() != "*":
        matches &= not {f'"{current}"', str(current)}.isdisjoint(_ENTITY_TAG.findall(request.if_match))
    if not matches:
        raise ApiError("precondition_failed", f"the memory is now at version {current}", currentVersion=current)
