"""A memory's history, with each revision shown only to those who could read it at the time."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memoranda.v1.resources_pb2 import HistoryEntry
from memoranda_common.access.caller import Caller
from memoranda_common.fields import timestamp
from memoranda_common.postgres import Database
from memoranda_memory.memories.record import Memory, is_withheld


class _Row(NamedTuple):
    memory_id: UUID
    action: str
    actor: str
    old_value: str | None
    new_value: str | None
    audience: UUID
    created_at: datetime


_MAY_BE_IMPORTED = ("import", "consolidation")
_ROWS = f"select {', '.join(_Row._fields)} from memory.history where memory_id = any(%s) order by memory_id, ordinal"


async def histories(db: Database, caller: Caller, memories: Sequence[Memory]) -> dict[UUID, list[HistoryEntry]]:
    """Each memory's entries, oldest first. The caller must reach the memories."""
    rows: defaultdict[UUID, list[_Row]] = defaultdict(list)
    for row in await db.records(_Row, _ROWS, ([memory.id for memory in memories],)):
        rows[row.memory_id].append(row)
    return {memory.id: _entries(caller, memory, rows[memory.id]) for memory in memories}


def _entries(caller: Caller, memory: Memory, rows: Sequence[_Row]) -> list[HistoryEntry]:
    audiences = caller.audiences
    reads_all = caller.reaches_all and caller.workspace_id == memory.workspace_id
    # Walking back from today, each UPDATE's old value is what the step before it wrote.
    withheld = is_withheld(memory, caller)
    written = None if withheld else memory.content
    # A revision that was made here was active once. An imported one may be the reason for the quarantine.
    suspect = withheld and memory.extraction in _MAY_BE_IMPORTED
    entries = []
    for row in reversed(rows):
        old, new = row.old_value, row.new_value
        if row.action in ("ADD", "UPDATE"):
            new = written
            written = old = old if not suspect and (reads_all or row.audience in audiences) else None
        entries.append(
            HistoryEntry(
                action=row.action, actor=row.actor, old_value=old, new_value=new, created_at=timestamp(row.created_at)
            )
        )
    return entries[::-1]
