"""Asks Postgres which of some memories a caller may be shown by a search."""

from collections.abc import Iterable
from uuid import UUID

from memoranda_common.access.caller import Caller
from memoranda_common.postgres import Database, id_array
from memoranda_memory.memories import reach
from memoranda_memory.memories.record import COLUMNS, Memory

# One look-up by key for each id. With `id = any(...)`, old statistics can make Postgres walk the whole audience.
_SEARCHABLE = f"""
from unnest(%(ids)s::uuid[]) wanted (id), lateral (select * from memory.memories where id = wanted.id limit 1) m
where m.state = 'active' and {reach.VISIBLE}"""
_MEMORIES = f"select {COLUMNS} {_SEARCHABLE}"
_IDS = f"select m.id {_SEARCHABLE}"


async def searchable_memories(db: Database, caller: Caller, ids: Iterable[UUID]) -> list[Memory]:
    return await db.records(Memory, _MEMORIES, {"ids": id_array(ids), **reach.parameters(caller)})


async def searchable_ids(db: Database, caller: Caller, ids: Iterable[UUID]) -> list[UUID]:
    return await db.column(_IDS, {"ids": id_array(ids), **reach.parameters(caller)})
