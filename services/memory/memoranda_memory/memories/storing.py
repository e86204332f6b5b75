"""The one way that new memories reach Postgres. Callers have decided that the write is allowed."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from memoranda_common import json_objects
from memoranda_common.access.visibility import audience, keyed_id
from memoranda_common.errors import not_found
from memoranda_memory.entities.names import names_in
from memoranda_memory.erasure import ledger
from memoranda_memory.memories.drafts import Draft, Place
from memoranda_memory.memories.journal import Journal, as_json, lifecycle
from memoranda_memory.memories.pacing import paced
from memoranda_memory.memories.record import COLUMNS, Memory
from memoranda_memory.memories.screened import Screened, screen_all, state_for

# Held to commit, so that the erasure of a workspace can wait for the writes that are under way.
_WORKSPACE_IS_OPEN = """memory.reconciled() and exists
    (select from memory.workspaces where id = %(workspace)s and deleted_at is null for key share)"""
_WRITTEN = ", ".join(
    [field for field in Memory._fields if field != "ordinal"]
    + ["entities", "entry_id", "fingerprint", "own_valid_to", "supersedes_on_release"]
)
# A repeat counts as received now, so that an erasure with an earlier cut-off does not take what it acknowledged.
_INSERT = f"""
insert into memory.memories as m ({_WRITTEN})
select {_WRITTEN} from json_populate_recordset(null::memory.memories, %(rows)s::json) where {_WORKSPACE_IS_OPEN}
on conflict (fingerprint) where fingerprint is not null do update set received_at = clock_timestamp()
returning coalesce(m.fingerprint, m.id), m.delete_was_planned, {COLUMNS}"""
_RELEASE_FINGERPRINTS = "update memory.memories set fingerprint = null where id = any(%s)"
_OPEN_RUNS = f"""
insert into memory.runs as run (run_key, workspace_id, application_id, agent_id, user_id, run_id, entries)
select run_key, %(workspace)s, application_id, agent_id, user_id, run_id, entries
from json_populate_recordset(null::memory.runs, %(rows)s::json) where {_WORKSPACE_IS_OPEN} order by run_key
on conflict (run_key) do update set entries = run.entries + excluded.entries
returning run_key, entries"""
_LINK = """
insert into memory.derivations (memory_id, source_id, position)
select memory_id, source_id, position from json_populate_recordset(null::memory.derivations, %s::json)"""


class Stored(NamedTuple):
    memory: Memory
    deduplicated: bool
    redactions: list[str]


class _Pending(NamedTuple):
    memory: Memory
    draft: Draft
    fingerprint: UUID | None
    redactions: list[str]

    @property
    def identity(self) -> UUID:
        return self.fingerprint or self.memory.id


async def store(journal: Journal, place: Place, drafts: Sequence[Draft]) -> list[Stored]:
    """Screen and insert the drafts, in order. Superseding their targets is left to the caller."""
    policy = await journal.app.policies.of(place.workspace_id)
    return await store_screened(journal, place, await screen_all(drafts, policy))


async def store_screened(journal: Journal, place: Place, screened: Sequence[Screened]) -> list[Stored]:
    now = datetime.now(UTC)
    pending = await paced(lambda item: prepare(item, place, now), screened, lambda item: len(item.draft.metadata))
    firsts: dict[UUID, _Pending] = {}
    for item in pending:
        firsts.setdefault(item.identity, item)
    distinct = list(firsts.values())
    journal.embed_ahead([item.memory for item in distinct])

    memories = await _insert(journal, place, distinct)
    stored = [Stored(memories[p.identity], memories[p.identity].id != p.memory.id, p.redactions) for p in pending]
    links = []
    for item, (memory, deduplicated, _) in zip(pending, stored, strict=True):
        if not deduplicated:
            journal.remember(memory, "ADD")
            journal.announce(
                memory, "create", {}, lifecycle(memory) | {"type": memory.type, "visibility": memory.visibility}
            )
            links += [
                {"memory_id": memory.id, "source_id": source, "position": position}
                for position, source in enumerate(item.draft.derived_from)
            ]
    if links:
        await journal.app.db.execute(_LINK, (as_json(links),))
    return stored


def prepare(screened: Screened, place: Place, now: datetime) -> _Pending:
    draft, redactions, quarantine_reasons = screened
    memory = Memory(
        id=uuid4(),
        ordinal=0,
        tenant_id=place.tenant_id,
        workspace_id=place.workspace_id,
        audience=audience(place.audience_key, place.workspace_id, draft.writer, draft.visibility),
        type=draft.type,
        content=draft.content,
        visibility=draft.visibility,
        application_id=draft.writer.application_id,
        agent_id=draft.writer.agent_id,
        user_id=draft.writer.user_id,
        run_id=draft.run_id,
        run_key=None if draft.run_id is None else place.run_key(draft.writer, draft.run_id),
        position=None,
        speaker=draft.speaker,
        tags=draft.tags,
        metadata=draft.metadata,
        confidence=draft.confidence,
        source_ref=draft.source_ref,
        occurred_at=draft.occurred_at,
        valid_from=draft.valid_from or min(draft.occurred_at or now, now),
        valid_to=draft.valid_to,
        expires_at=draft.expires_at,
        created_at=now,
        updated_at=now,
        version=1,
        state=state_for(quarantine_reasons),
        review_state=None,
        quarantine_reasons=quarantine_reasons,
        superseded_at=None,
        superseded_by=None,
        extraction=draft.extraction,
    )
    return _Pending(memory, draft, _fingerprint(draft, place), redactions)


def _fingerprint(draft: Draft, place: Place) -> UUID | None:
    """Equal for writes that repeat each other field for field. A run may say the same thing twice."""
    if draft.run_id is not None or draft.supersedes is not None:
        return None
    canonical = replace(draft, path="", metadata=json.dumps(json_objects.parse(draft.metadata), sort_keys=True))
    return keyed_id(place.audience_key, "write", str(place.workspace_id), as_json(canonical))


async def _insert(journal: Journal, place: Place, items: Sequence[_Pending]) -> dict[UUID, Memory]:
    """The memory that stands for each item, by the item's identity."""
    entities = await paced(names_in, [item.memory.content for item in items], len)
    positions = await take_positions(journal, place, [item.memory for item in items])
    rows: list[dict[str, Any]] = [
        memory._asdict()
        | {
            "position": positions.get(memory.id),
            "entities": names,
            "entry_id": draft.entry_id,
            "fingerprint": fingerprint,
            "own_valid_to": memory.valid_to,
            "supersedes_on_release": draft.supersedes if memory.state == "quarantined" else None,
        }
        for (memory, draft, fingerprint, _), names in zip(items, entities, strict=True)
    ]
    return await insert_rows(journal, place, rows)


async def insert_rows(journal: Journal, place: Place, rows: Sequence[dict[str, Any]]) -> dict[UUID, Memory]:
    """Insert rows as they are. Returns each memory by its fingerprint or, lacking one, its id."""
    inserted = await journal.app.db.rows(_INSERT, {"rows": as_json(rows), "workspace": place.workspace_id})
    if not inserted:
        raise not_found("workspace")
    memories = {row[0]: Memory._make(row[2:]) for row in inserted}
    in_doubt = {memories[identity].id: identity for identity, delete_was_planned, *_ in inserted if delete_was_planned}
    if in_doubt and (doomed := await ledger.targets_among(list(in_doubt))):  # a repeat must not go down with these
        await journal.app.db.execute(_RELEASE_FINGERPRINTS, (doomed,))
        released = {in_doubt[memory_id] for memory_id in doomed}
        memories |= await insert_rows(journal, place, [row for row in rows if row["fingerprint"] in released])
    return memories


async def take_positions(journal: Journal, place: Place, memories: Sequence[Memory]) -> dict[UUID, int]:
    """Open the runs that the memories name, and give each message the next place in its run."""
    entries = [(memory.id, memory.run_key) for memory in memories if memory.run_key and memory.type == "message"]
    counts = Counter(run_key for _, run_key in entries)
    runs = {
        memory.run_key: memory.subject._asdict()
        | {"run_key": memory.run_key, "run_id": memory.run_id, "entries": counts[memory.run_key]}
        for memory in memories
        if memory.run_key
    }
    if not runs:
        return {}
    parameters = {"rows": as_json(list(runs.values())), "workspace": place.workspace_id}
    if not (last := dict(await journal.app.db.rows(_OPEN_RUNS, parameters))):
        raise not_found("workspace")
    positions = {}
    for memory_id, run_key in entries:
        counts[run_key] -= 1
        positions[memory_id] = last[run_key] - counts[run_key]
    return positions
