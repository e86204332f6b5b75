from uuid import UUID

from memoranda.v1 import memory_pb2 as api
from memoranda.v1.resources_pb2 import Visibility
from memoranda_common.access.caller import Caller
from memoranda_common.access.visibility import LADDER, audience, is_wider
from memoranda_common.enums import label
from memoranda_common.errors import ApiError
from memoranda_memory.app import App, Feature
from memoranda_memory.memories import ownership, reach
from memoranda_memory.memories.journal import changing
from memoranda_memory.memories.record import COLUMNS, NEXT_VERSION, Memory

_WIDEN = (
    f"update memory.memories m set visibility = %s, audience = %s, {NEXT_VERSION} where id = %s returning {COLUMNS}"
)
_SOURCES_AT = """
select from memory.derivations d join memory.memories m on m.id = d.source_id
where d.memory_id = %s and m.visibility = any(%s) limit 1"""


async def share_memory(app: App, caller: Caller, request: api.ShareMemoryRequest) -> api.ShareMemoryResponse:
    visibility = label(Visibility, request.visibility)
    if visibility == "tenant":
        caller.key.require("promote", "sharing with the tenant")
    async with changing(app, caller.actor) as journal:
        before = await reach.find(app.db, caller, UUID(request.id), lock=True)
        if not (ownership.owns(caller.subject, before.subject) or caller.key.can("admin")):
            raise ApiError("policy_denied", "only the memory's owner, or an admin, may share it")
        await _require_sources_as_wide(app, before, visibility)
        ownership.require_active(before)
        if not is_wider(visibility, than=before.visibility):
            raise ApiError("not_wider", f"visibility only widens, and the memory's is already `{before.visibility}`")
        ownership.require_owner_field(before.subject, visibility)

        readers = audience(caller.audience_key, before.workspace_id, before.subject, visibility)
        (memory,) = await app.db.records(Memory, _WIDEN, (visibility, readers, before.id))
        journal.remember(memory, "SHARE", before.visibility, visibility)
        journal.announce(memory, "share", {"visibility": before.visibility}, {"visibility": visibility})
    return api.ShareMemoryResponse(id=str(memory.id), visibility=request.visibility)


async def _require_sources_as_wide(app: App, memory: Memory, visibility: str) -> None:
    """A procedure or an abstraction quotes its sources, so it must not be read more widely than they are."""
    narrower = list(LADDER[: LADDER.index(visibility)])
    if memory.extraction == "consolidation" and await app.db.rows(_SOURCES_AT, (memory.id, narrower)):
        raise ApiError("policy_denied", "this memory quotes others that are less widely visible; share those first")


def feature(app: App) -> Feature:
    return Feature(app.serve(ShareMemory=share_memory))
