"""Taking an erased memory's sentences out of the messages that repeat them."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from uuid import UUID

from memoranda_common.postgres import Database
from memoranda_memory.erasure.order import Order
from memoranda_memory.erasure.quotes import Quotes
from memoranda_memory.erasure.selection import Selection
from memoranda_memory.memories.journal import Journal
from memoranda_memory.memories.record import COLUMNS, Memory
from memoranda_memory.memories.updating import rewrite

_DELIVERIES = "select run_key, memory_id from memory.deliveries where memory_id = any(%s)"
_REVISIONS = "select memory_id, ordinal, old_value from memory.history where memory_id = any(%s) and action = 'UPDATE'"
_CANDIDATES = f"""
select {COLUMNS} from memory.memories m
where m.run_key = any(%(runs)s) and m.type = 'message' and m.id <> all(%(erased)s) and ({{doomed}}) is not true
  and (lower(m.content collate "C") like any(%(patterns)s) or m.version > 1)
order by m.id for no key update"""
_REVISE = "update memory.history set old_value = %s where memory_id = %s and ordinal = %s"


async def scrub_messages(
    journal: Journal, order: Order, erased: Sequence[Memory], doomed: Selection | None
) -> list[UUID]:
    """Look in each memory's own run and in those that it was delivered to, apart from what is `doomed` anyway.

    Returns the messages whose content changed.
    """
    db = journal.app.db
    sources = await _sources_by_run(db, erased, own_runs=not (doomed and doomed.covers_whole_runs))
    if not sources:
        return []
    quoted = set[UUID]().union(*sources.values())
    revisions = await _revisions(db, erased)
    texts = {memory.id: [memory.content, *revisions[memory.id].values()] for memory in erased if memory.id in quoted}

    @cache
    def quotes_of(ids: frozenset[UUID]) -> Quotes:
        return Quotes(text for memory_id in ids for text in texts[memory_id])

    patterns = await asyncio.to_thread(lambda: list(quotes_of(frozenset(quoted)).like_patterns()))
    parameters = {"runs": list(sources), "erased": [memory.id for memory in erased], "patterns": patterns}
    if doomed:
        query = _CANDIDATES.format(
            doomed=f"m.workspace_id = coalesce(%(workspace)s::uuid, m.workspace_id) and {doomed.memories}"
        )
        parameters |= doomed.parameters
    else:
        query = _CANDIDATES.format(doomed="false")
    candidates = await db.records(Memory, query, parameters)
    messages = [message for message in candidates if not order.held.covers(message.workspace_id, message.user_id)]
    revisions = await _revisions(db, messages)
    changed = []
    for message in messages:
        assert message.run_key
        if await _scrub(journal, message, revisions[message.id], quotes_of(frozenset(sources[message.run_key]))):
            changed.append(message.id)
        await asyncio.sleep(0)
    return changed


async def _sources_by_run(db: Database, erased: Sequence[Memory], *, own_runs: bool) -> dict[UUID, set[UUID]]:
    sources: defaultdict[UUID, set[UUID]] = defaultdict(set)
    for memory in erased:
        if memory.run_key and own_runs:
            sources[memory.run_key].add(memory.id)
    for run_key, memory_id in await db.rows(_DELIVERIES, ([memory.id for memory in erased],)):
        sources[run_key].add(memory_id)
    return sources


async def _revisions(db: Database, memories: Sequence[Memory]) -> defaultdict[UUID, dict[int, str]]:
    revisions: defaultdict[UUID, dict[int, str]] = defaultdict(dict)
    if changed := [memory.id for memory in memories if memory.version > 1]:
        for memory_id, ordinal, text in await db.rows(_REVISIONS, (changed,)):
            if text is not None:
                revisions[memory_id][ordinal] = text
    return revisions


async def _scrub(journal: Journal, message: Memory, revisions: dict[int, str], quotes: Quotes) -> bool:
    for ordinal, text in revisions.items():
        if (cleaned := quotes.removed_from(text)) != text:
            await journal.app.db.execute(_REVISE, (cleaned, message.id, ordinal))
    if (cleaned := quotes.removed_from(message.content)) == message.content:
        return False
    await rewrite(journal, message, cleaned, [], keep_revision=False)
    return True
