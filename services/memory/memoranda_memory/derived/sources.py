"""Files memories under the keys by which they are later compared and gathered."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from hashlib import blake2b
from uuid import UUID

import regex

from memoranda_common.postgres import Database
from memoranda_memory.entities.names import entity_key, names_in
from memoranda_memory.memories.journal import as_json
from memoranda_memory.memories.ownership import owner_of
from memoranda_memory.memories.record import COLUMNS, Memory
from memoranda_memory.text.terms import terms

MAX_FACT_LENGTH = 1_000
MAX_ENTRIES_OF_A_RUN = 200
# Far fewer than search's stop words: "on" and "off", or "can" and "can't", make different steps.
_SMALL_WORDS = frozenset(["a", "an", "the", "my", "our", "your", "i", "we", "then", "now", "just", "please"])
_WORD = regex.compile(r"\w+(?:'\w+)?")

_OFFER = """
insert into memory.gathering_sources (key, ordinal, memory_id, workspace_id, owed_at, lapses_at)
select key, ordinal, memory_id, workspace_id, coalesce(owed_at, clock_timestamp()), lapses_at
from json_populate_recordset(null::memory.gathering_sources, %s::json)
on conflict (key, ordinal) do update set owed_at = excluded.owed_at"""
_ENTRIES = f"""
select {COLUMNS} from memory.memories m where m.run_key = %s and m.position <= {MAX_ENTRIES_OF_A_RUN}
  and m.visibility <> 'tenant' order by m.id for key share"""
_RECONSIDER = """
update memory.gathering_sources set owed_at = clock_timestamp()
where memory_id = any(array(select id from memory.memories where run_key = %s and position is not null))"""


def keys_in_circle(memory: Memory, topics: Iterable[str]) -> list[int]:
    """Only memories with the same owner and the same readers can share a key, and so be consolidated together."""
    circle = blake2b(as_json(owner_of(memory.subject)).encode(), key=memory.audience.bytes, digest_size=8)
    keys = []
    for topic in topics:
        digest = circle.copy()
        digest.update(topic.encode())
        keys.append(int.from_bytes(digest.digest(), signed=True))
    return keys


def entity_topic(name: str) -> str:
    return f"entity {entity_key(name)}"


def gist(text: str) -> str:
    """Equal for goals, or steps, that differ only in small words, endings and punctuation."""
    words = [
        word
        for at, word in enumerate(_WORD.findall(text.replace("’", "'")))
        if word.casefold() not in _SMALL_WORDS or (at and word == "A")  # as in "plan A"
    ]
    return " ".join(stem for word in words for stem in terms(word) or [word.casefold()]) or text.strip()


async def offer_facts(db: Database, memories: Sequence[Memory]) -> None:
    """Lets the facts and preferences among these locked memories be gathered under each entity that they name."""
    rows = [
        _row(memory, key) | {"owed_at": _gathered_from(memory), "lapses_at": memory.valid_to}
        for memory in memories
        if memory.type in ("fact", "preference") and len(memory.content) <= MAX_FACT_LENGTH
        for key in keys_in_circle(memory, map(entity_topic, names_in(memory.content)))
    ]
    if rows:
        await db.execute(_OFFER, (as_json(rows),))


async def offer_run(db: Database, run_key: UUID, reached_goal: str | None) -> None:
    """Lets a run's entries be gathered under the goal that it reached. With none, takes back an earlier offer."""
    if reached_goal is None:
        await db.execute(_RECONSIDER, (run_key,))
        return
    topics = [f"goal {gist(reached_goal)}"]
    entries = await db.records(Memory, _ENTRIES, (run_key,))
    await db.execute(_OFFER, (as_json([_row(entry, *keys_in_circle(entry, topics)) for entry in entries]),))


def _gathered_from(fact: Memory) -> datetime:
    """One that is yet to hold waits for its time."""
    return max(fact.valid_from, fact.updated_at) if fact.valid_from > fact.created_at else fact.updated_at


def _row(memory: Memory, key: int) -> dict[str, object]:
    return {"key": key, "ordinal": memory.ordinal, "memory_id": memory.id, "workspace_id": memory.workspace_id}
