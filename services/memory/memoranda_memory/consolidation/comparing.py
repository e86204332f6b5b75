"""Compares a batch of new memories with those that share a key, and takes the steps that follow."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from memoranda_common.postgres import Database
from memoranda_memory.consolidation.extent import CURRENT, IS_DUE, Extent
from memoranda_memory.consolidation.judging.statements import read_statement
from memoranda_memory.consolidation.rules import Candidate, Step, step_for
from memoranda_memory.derived import sources
from memoranda_memory.memories.journal import Journal, as_json
from memoranda_memory.memories.record import COLUMNS, Memory
from memoranda_memory.supersession import succession

BATCH = 250
# These two keep the work linear when very many memories are about one matter.
NEIGHBOURS_PER_KEY = 8
CONTRADICTIONS_PER_MEMORY = 3
_YIELD_EVERY = 8  # statements read before other callers get a turn

# Erasing its successor restores a memory too, but then nobody chose to keep it.
_CANDIDATE = f"""{COLUMNS}, m.received_at,
    m.restored_from <> '{{}}' and exists (select from memory.memories where id = any(m.restored_from))"""
_OWED = f"select memory_id from memory.consolidation_owed owed where {IS_DUE} order by ordinal limit {BATCH}"
_LOCK = "select id, version from memory.memories where id = any(%b) order by id for no key update"
_TAKE = f"""
with taken as (
    delete from memory.consolidation_owed where memory_id = any(%(ids)b) and owed_at < %(before)s returning memory_id
) select {_CANDIDATE} from memory.memories m where m.id = any(array(select * from taken)) and {CURRENT}"""
_NEIGHBOURS = f"""
select {_CANDIDATE} from memory.memories m where {CURRENT} and m.id = any(array(
    select memory_id from unnest(%s::bigint[]) wanted (key), lateral
        (select memory_id from memory.statement_keys where key = wanted.key
         order by ordinal desc limit {NEIGHBOURS_PER_KEY}) latest))
order by m.ordinal"""
_DISMISSED = "select earlier_id, later_id from memory.contradictions where dismissed and later_id = any(%b)"
_FILE = """
insert into memory.statement_keys
select * from json_populate_recordset(null::memory.statement_keys, %s::json) on conflict do nothing"""
_OPEN = """
insert into memory.contradictions (workspace_id, earlier_id, later_id)
select %s, * from unnest(%b::uuid[], %b::uuid[]) on conflict do nothing"""


async def compare_batch(journal: Journal, extent: Extent, done: Counter[str]) -> bool:
    """Adds its steps to `done`. False when nothing was owed."""
    db = journal.app.db
    if not (owed := await db.column(_OWED, extent.parameters)):
        return False
    await db.execute(_LOCK, (owed,))
    fresh = await _candidates(db, _TAKE, {"ids": owed, "before": extent.written_before})
    fresh.sort(key=lambda candidate: candidate.moment)
    keys = {candidate.memory.id: _keys_of(candidate) for candidate in fresh}
    known = await _candidates(db, _NEIGHBOURS, (list({key for own in keys.values() for key in own}),))
    keys |= {candidate.memory.id: _keys_of(candidate) for candidate in known}
    dismissed = {frozenset(pair) for pair in await db.rows(_DISMISSED, (list(keys),))}

    steps = await _still_true(db, _plan(fresh, known, keys, dismissed))
    retired = {step.old.id for step in steps if step.action != "contradictions"}
    for action, old, new in steps:
        if action != "contradictions":
            await succession.supersede(journal, old, new, "merged" if action == "merged" else "consolidated")
            done[action] += 1
    if pairs := [(old.id, new.id) for _, old, new in steps if retired.isdisjoint((old.id, new.id))]:
        done["contradictions"] += await db.execute(
            _OPEN, (extent.place.workspace_id, *map(list, zip(*pairs, strict=True)))
        )

    kept = [candidate.memory for candidate in fresh if candidate.memory.id not in retired]
    rows = [
        {"key": key, "ordinal": memory.ordinal, "memory_id": memory.id} for memory in kept for key in keys[memory.id]
    ]
    await db.execute(_FILE, (as_json(rows),))
    await sources.offer_facts(db, kept)
    return True


async def _candidates(db: Database, query: str, parameters: Any) -> list[Candidate]:
    candidates = []
    for *columns, received_at, was_restored in await db.rows(query, parameters):
        memory = Memory._make(columns)
        candidates.append(Candidate(memory, received_at, was_restored, read_statement(memory.content)))
        if len(candidates) % _YIELD_EVERY == 0:
            await asyncio.sleep(0)
    return candidates


def _keys_of(candidate: Candidate) -> list[int]:
    return sources.keys_in_circle(candidate.memory, candidate.statement.keys())


def _plan(
    fresh: Sequence[Candidate], known: Sequence[Candidate], keys: dict[UUID, list[int]], dismissed: set[frozenset[UUID]]
) -> list[Step]:
    filed: defaultdict[int, dict[UUID, Candidate]] = defaultdict(dict)

    def file(candidate: Candidate) -> None:
        for key in keys[candidate.memory.id]:
            filed[key][candidate.memory.id] = candidate

    for candidate in known:
        file(candidate)
    steps: list[Step] = []
    for candidate in fresh:
        own_id = candidate.memory.id
        neighbours = {
            other_id: other
            for key in keys[own_id]
            for other_id, other in list(filed[key].items())[-NEIGHBOURS_PER_KEY:]
            if other_id != own_id and frozenset((own_id, other_id)) not in dismissed
        }
        file(candidate)
        for step in _steps_for(candidate, list(neighbours.values())):
            steps.append(step)
            for key in keys[step.old.id] if step.action != "contradictions" else ():
                del filed[key][step.old.id]
    return steps


def _steps_for(candidate: Candidate, neighbours: Sequence[Candidate]) -> list[Step]:
    """What it retires comes first, and its own retirement last, so that no step names a retired successor."""
    found = [
        step for other in sorted(neighbours, key=lambda other: other.moment) if (step := step_for(candidate, other))
    ]
    open_questions = [step for step in found if step.action == "contradictions"]
    wins = [step for step in found if step.action != "contradictions" and step.new is candidate.memory]
    losses = [step for step in found if step.action != "contradictions" and step.old is candidate.memory]
    return wins + (losses[:1] or open_questions[-CONTRADICTIONS_PER_MEMORY:])


async def _still_true(db: Database, steps: list[Step]) -> list[Step]:
    """Locks the memories of the steps, and drops those about one that was changed or erased since it was read."""
    versions = dict(await db.rows(_LOCK, (list({memory.id for step in steps for memory in (step.old, step.new)}),)))
    return [step for step in steps if all(versions.get(memory.id) == memory.version for memory in (step.old, step.new))]
