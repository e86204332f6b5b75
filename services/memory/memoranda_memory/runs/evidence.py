"""The run behind a memory, for explain."""

from memoranda.v1.memory_pb2 import Evidence, Lineage
from memoranda_common.access.caller import Caller
from memoranda_common.fields import id_text, optional
from memoranda_common.postgres import Database
from memoranda_memory.explain.links import links_to
from memoranda_memory.memories.record import Memory, is_withheld
from memoranda_memory.runs import record

MAX_EVENTS = 50

# In a long run, those that lead up to the memory's own entry.
_ENTRIES = f"""
select entry_id, array(
    select id from memory.memories where run_key = m.run_key and (expires_at is null or expires_at > now())
      and position > coalesce(m.position, (select position from memory.memories where id = m.entry_id), 0)
                     - {MAX_EVENTS}
    order by position limit {MAX_EVENTS})
from memory.memories m where id = %s"""


async def origin_and_evidence(db: Database, caller: Caller, memory: Memory) -> tuple[Lineage.Origin, Evidence]:
    """A goal and a summary are their owner's, however widely the memory was shared."""
    source_ref = None if is_withheld(memory, caller) else memory.source_ref
    evidence = Evidence(source_ref=source_ref, extraction=memory.extraction)
    if memory.run_key is None and memory.extraction != "promoted":
        return Lineage.Origin(), evidence
    entry_id, event_ids = await db.row(_ENTRIES, (memory.id,)) or (None, [])
    run = await record.find(db, memory.run_key) if memory.run_key else None
    episode_id = id_text(run.episode_id) if run else None
    if run:
        events = (await links_to(db, caller, event_ids)).values()
        is_reached = caller.workspace_id == memory.workspace_id and (
            caller.reaches_all or record.key_of(caller, run.run_id) == run.run_key
        )
        redacted = not is_reached or any(event.redacted for event in events)
        evidence.MergeFrom(Evidence(episode_id=episode_id, events=events, redacted=redacted))
        if not redacted:
            shown = await record.present(db, caller, run)
            evidence.MergeFrom(Evidence(goal=run.usable_goal, summary=optional(shown, "summary")))
    return Lineage.Origin(run_id=memory.run_id, episode_id=episode_id, entry_id=id_text(entry_id)), evidence
