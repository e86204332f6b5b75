"""What derives from a memory, at any depth, and flagging it stale."""

from collections.abc import Sequence
from uuid import UUID

from memoranda_memory.memories.journal import Journal
from memoranda_memory.memories.record import COLUMNS, NEXT_VERSION, Memory

# The lateral join keeps each step an index lookup, however the planner sizes the table.
DEPENDENTS = """
recursive dependent (id) as (
    select memory_id from memory.derivations where source_id = any(%(sources)s) and memory_id <> all(%(spared)s::uuid[])
    union
    select next.memory_id from dependent, lateral
        (select memory_id from memory.derivations where source_id = dependent.id offset 0) next
    where next.memory_id <> all(%(spared)s::uuid[])
)"""

_FLAG = f"""
with {DEPENDENTS}, flagged as (
    update memory.memories m set review_state = 'stale', {NEXT_VERSION}
    where m.id = any(array(select id from dependent)) and m.review_state is null returning {COLUMNS}
) select * from flagged order by ordinal"""


async def flag_dependents(
    journal: Journal, sources: Sequence[UUID], reason: str, spared: Sequence[UUID] = ()
) -> list[Memory]:
    """Returns those that were not stale before. The walk stops at `spared` memories."""
    flagged = await journal.app.db.records(Memory, _FLAG, {"sources": list(sources), "spared": [*sources, *spared]})
    for memory in flagged:
        journal.remember(memory, "FLAG", new="stale")
        journal.announce(memory, "update", {}, {"review_state": "stale"}, reason)
    return flagged
