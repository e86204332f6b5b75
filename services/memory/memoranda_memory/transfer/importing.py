"""Storing a batch of an export's lines: all or nothing, and safe to repeat."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from graphlib import CycleError, TopologicalSorter
from uuid import UUID

from memoranda.v1.transfer_pb2 import ImportMemoriesRequest, ImportMemoriesResponse
from memoranda_common.access.caller import Caller
from memoranda_common.errors import ApiError
from memoranda_memory.app import App
from memoranda_memory.entities.names import names_in
from memoranda_memory.memories import storing
from memoranda_memory.memories.drafts import Place
from memoranda_memory.memories.journal import Journal, as_json, changing, lifecycle
from memoranda_memory.memories.pacing import paced
from memoranda_memory.memories.record import Memory
from memoranda_memory.transfer.identities import Identity, identify
from memoranda_memory.transfer.lines import Line, is_withheld, read_line

_ONE_AT_A_TIME = "select pg_advisory_xact_lock(hashtext('memoranda import'))"  # ids are unique across tenants
_HISTORY = "memory_id, action, actor, old_value, new_value, audience, created_at"
_LINK = f"""
with history as (
    insert into memory.history ({_HISTORY})
    select {_HISTORY} from json_populate_recordset(null::memory.history, %s::json))
insert into memory.derivations select * from json_populate_recordset(null::memory.derivations, %s::json)"""
_GIVE_REASONS = """
update memory.memories set supersession_reason = case when id = any(%s::uuid[]) then 'merged' else 'requested' end
where id = any(%s)"""
_SUCCESSORS = """
with recursive line (id, successor) as (
    select id, superseded_by from memory.memories where id = any(%s)
    union select successor, (select superseded_by from memory.memories where id = line.successor) from line
) select id, successor from line where successor is not null"""


async def import_memories(app: App, caller: Caller, request: ImportMemoriesRequest) -> ImportMemoriesResponse:
    place, now = Place.of(caller), datetime.now(UTC)
    policy = await app.policies.of(place.workspace_id)
    readable = [(item, f"items[{index}]") for index, item in enumerate(request.items) if not is_withheld(item)]
    lines: dict[UUID, Line] = {}
    for line in await paced(lambda at: read_line(*at, place, policy, now), readable, lambda at: at[0].ByteSize()):
        lines.setdefault(line.memory.id, line)
    async with changing(app, caller.actor) as journal:
        await app.db.execute(_ONE_AT_A_TIME)
        identities = await identify(app.db, place, {known for line in lines.values() for known in line.ids()})
        new = [line for line in lines.values() if _is_wanted(line, identities, now)]
        if new:
            await _store(journal, place, new, identities, lines)
    imported = sum(not _has_expired(line.memory, now) for line in new)
    app.usage.meter(place.workspace_id, "write", imported)
    withheld = sum(map(is_withheld, request.items))
    return ImportMemoriesResponse(
        imported=imported,
        skipped=len(request.items) - withheld - imported,
        withheld=withheld,
        new_ids={str(own): str(identities[own].id) for own in lines if identities[own].id != own},
    )


def _is_wanted(line: Line, identities: Mapping[UUID, Identity], now: datetime) -> bool:
    """A line that restates or quotes an erased memory is a copy of it.

    What expired since its export is stored, hidden, for expiry to erase: other batches may quote it or link to it.
    """
    memory = line.memory
    originals = line.sources if line.source.consolidated else []
    if line.source.merged and memory.superseded_by:
        originals.append(memory.superseded_by)
    return (
        identities[memory.id].standing == "new"
        and (line.source.HasField("exported_at") or not _has_expired(memory, now))
        and all(identities[original].standing != "erased" for original in originals)
    )


def _has_expired(memory: Memory, now: datetime) -> bool:
    return memory.expires_at is not None and memory.expires_at <= now


async def _store(
    journal: Journal, place: Place, new: Sequence[Line], identities: Mapping[UUID, Identity], batch: Mapping[UUID, Line]
) -> None:
    app, local = journal.app, {exported: identity.id for exported, identity in identities.items()}
    memories = [_with_local_ids(line, identities, batch) for line in new]
    entities = await paced(names_in, [memory.content for memory in memories], len)
    positions = await storing.take_positions(journal, place, memories)
    rows = [
        memory._asdict()
        | {
            "position": positions.get(memory.id),
            "entities": names,
            "entry_id": line.entry_id and local[line.entry_id],
            "own_valid_to": line.own_valid_to,
        }
        for memory, line, names in zip(memories, new, entities, strict=True)
    ]
    stored = list((await storing.insert_rows(journal, place, rows)).values())
    history = [row for line in new for row in line.history_rows(place, local, journal.actor)]
    links = [
        {"memory_id": local[line.memory.id], "source_id": local[source], "position": position}
        for line in new
        for position, source in enumerate(line.sources)
    ]
    await app.db.execute(_LINK, (as_json(history), as_json(links)))
    if superseded := [memory.id for memory in memories if memory.superseded_by]:
        merged = [local[line.memory.id] for line in new if line.source.merged]
        await app.db.execute(_GIVE_REASONS, (merged, superseded))
        _require_no_cycle(dict(await app.db.rows(_SUCCESSORS, (superseded,))))
    for memory in stored:
        values = lifecycle(memory) | {"type": memory.type, "visibility": memory.visibility}
        journal.announce(memory, "create", {}, values, "import")
    await app.db.after_commit(partial(app.index.publish, stored))


def _with_local_ids(line: Line, identities: Mapping[UUID, Identity], batch: Mapping[UUID, Line]) -> Memory:
    """If its successor was erased since the export, it passes to the next in line or is valid again."""
    memory, heir, passed = line.memory._replace(id=identities[line.memory.id].id), line.memory.superseded_by, set()
    while heir and identities[heir].standing == "erased":
        passed.add(heir)
        heir = batch[heir].memory.superseded_by if heir in batch else None
        heir = None if heir in passed else heir
    if heir:
        return memory._replace(superseded_by=identities[heir].id)
    return memory._replace(superseded_by=None, superseded_at=None, valid_to=line.own_valid_to)


def _require_no_cycle(successors: dict[UUID, UUID]) -> None:
    try:
        TopologicalSorter({memory_id: [successor] for memory_id, successor in successors.items()}).prepare()
    except CycleError:
        raise ApiError("cycle", "the lines' supersededBy links form a cycle") from None
