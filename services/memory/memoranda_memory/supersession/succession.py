"""The rules of supersession, whoever asks for it: a caller, a review, consolidation or an erasure."""

from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from memoranda_common.access.visibility import Subject, audiences
from memoranda_common.errors import ApiError
from memoranda_common.fields import id_text
from memoranda_common.postgres import Database
from memoranda_memory.memories.journal import Journal, lifecycle
from memoranda_memory.memories.ownership import require_active
from memoranda_memory.memories.record import COLUMNS, NEXT_VERSION, Memory
from memoranda_memory.supersession.dependents import flag_dependents

Reason = Literal["requested", "merged", "consolidated"]

_LEADS_TO = """
with recursive line (id) as (
    select %(successor)s::uuid union select (select superseded_by from memory.memories where id = line.id) from line
) select from line where id = %(old)s"""

_CLOSE = f"""
update memory.memories m set superseded_by = successor.id, superseded_at = coalesce(m.superseded_at, clock_timestamp()),
    valid_to = least(m.own_valid_to, greatest(successor.valid_from, m.valid_from)),
    supersession_reason = %(reason)s, {NEXT_VERSION}
from memory.memories successor where m.id = %(old)s and successor.id = %(successor)s returning {COLUMNS}"""

_REOPEN = f"""
update memory.memories m set superseded_by = null, superseded_at = null, valid_to = own_valid_to,
    supersession_reason = null, restored_from = restored_from || superseded_by, {NEXT_VERSION}
where m.id = %s returning {COLUMNS}"""

_ORPHANED = "from memory.memories m where m.superseded_by = any(%(leaving)s) and m.id <> all(%(leaving)s)"
_ANY_ORPHAN = f"select {_ORPHANED} limit 1"
_ORPHANS = f"select {COLUMNS} {_ORPHANED} order by m.id for no key update"
# A partial import can name a successor that is not here.
_NEXT_IN_LINE = """
select m.id, (select id from memory.memories where id = m.superseded_by) from memory.memories m
where m.id = any(%(leaving)s)"""


def require_replaceable(old: Memory, successor: Memory, audience_key: bytes) -> None:
    require_active(old)
    if old.superseded_by is not None:
        raise ApiError("already_superseded", f"memory {old.id} is already superseded")
    if not _reaches_every_reader(successor, old, audience_key):
        detail = f"some readers of memory {old.id} (visibility `{old.visibility}`) could not see its successor"
        raise ApiError("narrower_successor", detail)


async def lock_lines(db: Database, tenant_id: UUID) -> None:
    """Take before joining two existing memories: two such steps could otherwise close a cycle between them."""
    await db.execute("select pg_advisory_xact_lock(hashtextextended('supersession ' || %s::text, 0))", (tenant_id,))


async def require_no_cycle(db: Database, old: Memory, successor: Memory) -> None:
    if await db.rows(_LEADS_TO, {"old": old.id, "successor": successor.id}):
        raise ApiError("cycle", "the successor is this memory, or is superseded by it")


async def supersede(journal: Journal, old: Memory, successor: Memory, reason: Reason = "requested") -> Memory:
    """Both must be locked, and replaceable. A merge changes no fact, so it flags nothing."""
    closed = await _close(journal, old, successor.id, reason)
    if reason != "merged":
        await flag_dependents(journal, [old.id], "source_superseded", spared=[successor.id])
    return closed


async def restore(journal: Journal, superseded: Memory, reason: str = "restored") -> Memory:
    (memory,) = await journal.app.db.records(Memory, _REOPEN, (superseded.id,))
    journal.remember(memory, "RESTORE", old=str(superseded.superseded_by))
    journal.announce(memory, "update", _standing(superseded), _standing(memory), reason)
    return memory


async def mend_lines(journal: Journal, leaving_ids: Sequence[UUID], reason: str = "successor_erased") -> None:
    """Locked memories are erased or rejected: pass what they superseded to the next in line, or make it valid again."""
    db, leaving = journal.app.db, {"leaving": list(leaving_ids)}
    # While we wait for an orphan's lock, its own erasure may pass us others, which only a new query sees.
    while await db.rows(_ANY_ORPHAN, leaving):
        next_in_line: dict[UUID, UUID | None] = dict(await db.rows(_NEXT_IN_LINE, leaving))
        for orphan in await db.records(Memory, _ORPHANS, leaving):
            heir = orphan.superseded_by
            while heir in next_in_line:
                heir = next_in_line[heir]
            if heir is None:
                await restore(journal, orphan, reason)
            else:
                await _close(journal, orphan, heir, "requested")


async def _close(journal: Journal, old: Memory, successor_id: UUID, reason: Reason) -> Memory:
    (memory,) = await journal.app.db.records(
        Memory, _CLOSE, {"old": old.id, "successor": successor_id, "reason": reason}
    )
    journal.remember(memory, "SUPERSEDE", old=id_text(old.superseded_by), new=str(successor_id))
    journal.announce(
        memory, "update", _standing(old), _standing(memory), "superseded" if reason == "requested" else reason
    )
    return memory


def _standing(memory: Memory) -> dict[str, str]:
    return lifecycle(memory) | ({"superseded_by": str(memory.superseded_by)} if memory.superseded_by else {})


def _reaches_every_reader(successor: Memory, old: Memory, audience_key: bytes) -> bool:
    """It does if the reader with the fewest fields sees it, by a rule that more fields cannot break."""
    if successor.visibility == "private":
        return successor.audience == old.audience
    barest = {
        "private": old.subject,
        "agent": old.subject._replace(application_id=None),
        "user": Subject(user_id=old.user_id),
    }
    workspace_id = None if old.visibility == "tenant" else old.workspace_id
    return successor.audience in audiences(audience_key, workspace_id, barest.get(old.visibility, Subject()))
