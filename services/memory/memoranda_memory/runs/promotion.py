"""Making a lasting memory from a run's entry."""

from uuid import UUID

from memoranda.v1 import resources_pb2 as resources
from memoranda.v1.learning_pb2 import PromoteEntryRequest
from memoranda_common.access.caller import Caller
from memoranda_common.enums import label
from memoranda_common.errors import invalid
from memoranda_common.fields import optional
from memoranda_memory.app import App
from memoranda_memory.memories import ownership, reach
from memoranda_memory.memories.adding import add
from memoranda_memory.memories.drafts import Draft
from memoranda_memory.memories.journal import changing
from memoranda_memory.memories.record import present


async def promote_entry(app: App, caller: Caller, request: PromoteEntryRequest) -> resources.Memory:
    memory_type = label(resources.MemoryType, request.type, "fact")
    if memory_type == "message":
        raise invalid("type", "must be a lasting type, not `message`")
    async with changing(app, caller.actor) as journal:
        entry = await reach.find(app.db, caller, UUID(request.id), lock=True)
        ownership.require_may_change(caller, entry)
        ownership.require_active(entry)
        if entry.type != "message":
            raise invalid("id", f"names a {entry.type}, and only a message can be promoted")
        draft = Draft(
            writer=entry.subject,
            content=optional(request, "content", entry.content),
            type=memory_type,
            visibility=entry.visibility,
            run_id=entry.run_id,
            speaker=entry.speaker,
            tags=entry.tags,
            metadata=entry.metadata,
            confidence=entry.confidence,
            source_ref=entry.source_ref,
            occurred_at=entry.occurred_at,
            derived_from=(entry.id,),
            extraction="promoted",
            entry_id=entry.id,
        )
        ((memory, deduplicated, _),) = await add(journal, caller, [draft])
        if not deduplicated:
            journal.announce(memory, "promote", {"type": "message"}, {"type": memory_type, "entry_id": str(entry.id)})
    app.usage.meter(caller.workspace, "write")
    return present(memory, caller)
