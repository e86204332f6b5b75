"""References to other memories, each authorised by itself."""

from collections.abc import Iterable
from uuid import UUID

from memoranda.v1.resources_pb2 import Link, MemoryType
from memoranda_common.access.caller import Caller
from memoranda_common.enums import number
from memoranda_common.postgres import Database
from memoranda_memory.memories import reach
from memoranda_memory.memories.journal import lifecycle_state

EXCERPT_CHARS = 200
_READABLE = f"""
select m.id, m.type, left(m.content, {EXCERPT_CHARS}), m.superseded_by is not null from memory.memories m
where m.id = any(%(ids)s) and m.state = 'active' and {reach.REACHABLE}"""


async def links_to(db: Database, caller: Caller, ids: Iterable[UUID]) -> dict[UUID, Link]:
    """A link for every id. Hidden, quarantined and erased memories look alike."""
    links = {memory_id: Link(id=str(memory_id), redacted=True) for memory_id in ids}
    rows = await db.rows(_READABLE, {"ids": list(links), **reach.parameters(caller)}) if links else []
    for memory_id, memory_type, excerpt, superseded in rows:
        links[memory_id] = Link(
            id=str(memory_id),
            type=number(MemoryType, memory_type),
            excerpt=excerpt,
            lifecycle_state=lifecycle_state("active", superseded),
        )
    return links
