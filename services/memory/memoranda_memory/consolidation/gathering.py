"""Makes and refreshes the abstractions and procedures whose sources have changed."""

from collections import Counter
from uuid import UUID

from memoranda_common.access.visibility import Subject
from memoranda_memory.consolidation.extent import CURRENT, IS_DUE, Extent
from memoranda_memory.derived import upkeep
from memoranda_memory.derived.composing import MAX_FACTS, MAX_RUNS, MIN_FACTS, MIN_RUNS, Composed, compose, shared_names
from memoranda_memory.derived.sources import MAX_ENTRIES_OF_A_RUN, entity_topic, keys_in_circle
from memoranda_memory.memories.drafts import Draft
from memoranda_memory.memories.journal import Journal
from memoranda_memory.memories.ownership import owner_of
from memoranda_memory.memories.record import COLUMNS, NEXT_VERSION, Memory
from memoranda_memory.memories.storing import store

BATCH = 100

# Most keys have too few sources to be worth reading.
_TAKE = f"""
with taken as (
    update memory.gathering_sources set owed_at = null where owed_at < %(before)s and workspace_id = %(workspace)s
    and key = any(array(select distinct key from memory.gathering_sources owed where {IS_DUE} order by 1 limit {BATCH}))
    returning key
)
select key, exists (select from memory.gatherings where key = taken.key)
    or exists (select from memory.gathering_sources where key = taken.key offset {MIN_RUNS - 1})
from (select distinct key from taken) taken"""
_SOURCES = f"""
select {upkeep.SOURCE_COLUMNS} from memory.memories m where {CURRENT} and m.id = any(array(
    select memory_id from memory.gathering_sources source
    where key = %(key)s and (owed_at is null or owed_at < %(before)s)
      and (select {CURRENT} from memory.memories m where m.id = source.memory_id)
    order by ordinal desc limit (
        select case when m.type = 'message' then {MAX_RUNS * MAX_ENTRIES_OF_A_RUN} else {MAX_FACTS} end
        from memory.memories m
        where m.id = (select memory_id from memory.gathering_sources where key = %(key)s limit 1))))
order by m.id for share of m"""
_MADE = f"""
select is_edited, {COLUMNS} from memory.gatherings join memory.memories m on m.id = memory_id
where key = %s for no key update of m"""
_IMPORTED = """
select m.id from memory.derivations d join memory.memories m on m.id = d.memory_id
where d.source_id = %s and m.extraction = 'consolidation' and m.content = %s"""
_RECORD = "insert into memory.gatherings (key, memory_id) values (%s, %s) on conflict do nothing"
_UNFLAG = f"update memory.memories m set review_state = null, {NEXT_VERSION} where id = %s returning {COLUMNS}"


async def gather_batch(journal: Journal, extent: Extent, done: Counter[str]) -> bool:
    """Adds what it made or changed to `done`. False when nothing was owed."""
    owed = await journal.app.db.rows(_TAKE, extent.parameters)
    for key, is_worth_reading in owed:
        if is_worth_reading and (composed := await _gather(journal, extent, key)):
            done[f"{composed.type}s"] += 1
    return bool(owed)


async def _gather(journal: Journal, extent: Extent, key: int) -> Composed | None:
    db = journal.app.db
    composed = compose(await db.records(upkeep.source_of, _SOURCES, {"key": key, "before": extent.written_before}))
    if row := await db.row(_MADE, (key,)):
        is_edited, made = row[0], Memory._make(row[1:])
        was_shared = composed is not None and made.audience != composed.sources[0].audience
        if is_edited or was_shared or made.superseded_by or made.state != "active":
            return None
        return await _refresh(journal, made, composed)
    if composed is None or not _is_worth_making(composed, key):
        return None
    first = composed.sources[0]
    if imported := await db.value(_IMPORTED, (first.id, composed.content)):
        await db.execute(_RECORD, (key, imported))
        return None
    derived_from = tuple(source.id for source in composed.sources)
    draft = Draft(
        _writer(first),
        composed.content,
        composed.type,
        first.visibility,
        derived_from=derived_from,
        extraction="consolidation",
    )
    ((made, _, _),) = await store(journal, extent.place, [draft])
    await db.execute(_RECORD, (key, made.id))
    await upkeep.date_as_sources(db, [made.id])
    return composed


async def _refresh(journal: Journal, made: Memory, composed: Composed | None) -> Composed | None:
    await upkeep.remake(journal, made, composed)
    await upkeep.date_as_sources(journal.app.db, [made.id])
    if composed and made.review_state:
        await _unflag(journal, made.id)
    return composed if composed and composed.content != made.content else None


async def _unflag(journal: Journal, memory_id: UUID) -> None:
    (memory,) = await journal.app.db.records(Memory, _UNFLAG, (memory_id,))
    journal.remember(memory, "FLAG", old="stale")
    journal.announce(memory, "update", {"review_state": "stale"}, {}, "consolidated")


def _is_worth_making(composed: Composed, key: int) -> bool:
    """Where all the facts name the same two entities, only the first gets the abstraction."""
    if composed.type == "procedure":
        return True
    leading = entity_topic(shared_names(composed.sources)[0])
    return len(composed.sources) >= MIN_FACTS and keys_in_circle(composed.sources[0], [leading]) == [key]


def _writer(source: Memory) -> Subject:
    """Only the fields that all the sources share: those that decide their owner and their readers."""
    if source.visibility == "private":
        return source.subject
    return source.subject._replace(application_id=None) if source.visibility == "agent" else owner_of(source.subject)
