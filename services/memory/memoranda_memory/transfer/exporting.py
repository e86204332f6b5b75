"""Streaming all that a subject owns, or a whole workspace."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime

from memoranda.v1.resources_pb2 import REACH_ALL
from memoranda.v1.transfer_pb2 import ExportedMemory, ExportMemoriesRequest
from memoranda_common.access.caller import Caller
from memoranda_common.access.visibility import Subject
from memoranda_common.fields import id_text, timestamp
from memoranda_memory.app import App
from memoranda_memory.explain.history import histories
from memoranda_memory.memories import reach
from memoranda_memory.memories.record import COLUMNS, Memory, present

PAGE = 100
_PAGE = f"""
select array(select source_id::text from memory.derivations where memory_id = m.id order by position),
       m.entry_id, m.own_valid_to, m.supersession_reason, {COLUMNS}
from memory.memories m where m.workspace_id = %(workspace)s and m.ordinal > %(after)s and {reach.SERVABLE} and {{owned}}
order by m.ordinal limit {PAGE}"""


async def export_memories(app: App, caller: Caller, request: ExportMemoriesRequest) -> AsyncIterator[ExportedMemory]:
    """Oldest first, a page at a time, so that no transaction stays open while a slow client reads."""
    if request.reach == REACH_ALL:
        reach.require_whole_workspace(caller)
    query = _PAGE.format(owned="true" if request.reach == REACH_ALL else _owned_by(caller.subject))
    parameters = {"workspace": caller.workspace, "audiences": caller.audiences, **caller.subject._asdict()}
    after, now = 0, timestamp(datetime.now(UTC))
    while rows := await app.db.rows(query, parameters | {"after": after}):
        memories = [Memory._make(row[4:]) for row in rows]
        history = await histories(app.db, caller, memories)
        for memory, (sources, entry_id, own_valid_to, reason, *_) in zip(memories, rows, strict=True):
            yield ExportedMemory(
                memory=present(memory, caller),
                derived_from=sources,
                history=history[memory.id],
                exported_at=now,
                promoted_from=id_text(entry_id),
                valid_to_if_restored=timestamp(own_valid_to) if memory.superseded_by else None,
                merged=reason == "merged",
                consolidated=memory.extraction == "consolidation",
            )
        after = memories[-1].ordinal


def _owned_by(subject: Subject) -> str:
    """A subject that has an agent or an application does not get what its user keeps from them."""
    if subject.user_id is not None:
        owned = "m.user_id = %(user_id)s"
    else:
        by_application = "m.agent_id is null and m.application_id is not distinct from %(application_id)s::text"
        owned = f"m.user_id is null and (m.agent_id = %(agent_id)s::text or {by_application})"
    written_as = [f"m.{field} = %({field})s" for field, name in subject._asdict().items() if name is not None]
    return f"{owned} and (m.audience = any(%(audiences)s) or {' and '.join(written_as) or 'true'})"
