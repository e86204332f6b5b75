"""The retrieval that search, context and evaluations share. It changes nothing."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from memoranda_common.access.caller import Caller
from memoranda_common.errors import ApiError
from memoranda_memory.app import App
from memoranda_memory.context.packing import Packed, pack
from memoranda_memory.index.documents import Hit
from memoranda_memory.memories.record import Memory
from memoranda_memory.retrieval.coincidence import is_coincidence
from memoranda_memory.retrieval.filters import Filters
from memoranda_memory.retrieval.gathering import gather, index_query
from memoranda_memory.retrieval.question import read_question
from memoranda_memory.retrieval.ranking import rank
from memoranda_memory.retrieval.rows import searchable_memories
from memoranda_memory.retrieval.traits import describes_content

MAX_REFILLS = 12
_TOKENS_A_MEMORY = 24  # a short line of context, with its date


class Found(NamedTuple):
    memory: Memory
    score: float


async def retrieve(
    app: App, caller: Caller, query: str, filters: Filters, limit: int, checked: dict[UUID, Memory] | None = None
) -> list[Found]:
    """The relevant memories that the caller can see, best first.

    The index only proposes: every result is a row just read from Postgres. Calls with one caller and the same
    filters may share `checked`, and then read each row once.
    """
    checked = {} if checked is None else checked
    question = read_question(query, app.index.keyed, app.index.embedder.name)
    request = await index_query(app.index, caller.audiences, query, question, filters, limit)
    floor = (await app.policies.of(caller.workspace)).relevance_floor
    outdated: set[UUID] = set()
    for _ in range(MAX_REFILLS):
        candidates = await gather(app.index, request, question, floor, outdated)
        order, scores = rank(question, candidates)
        # Once one hit has proved outdated others may be too, so all of them are checked.
        doubtful = candidates.hits if outdated else [candidates.hits[place] for place in order[:limit]]
        if not (dropped := await _check(app, caller, filters, doubtful, checked)):
            found = [Found(checked[candidates.hits[place].memory], scores[place]) for place in order[:limit]]
            unrelated = is_coincidence(question, candidates.similarities, floor, (memory for memory, _ in found))
            return [] if unrelated else found
        outdated |= dropped
    raise ApiError("unavailable", "the search index is catching up with the database; try again")


async def retrieve_context(
    app: App, caller: Caller, query: str, filters: Filters, token_budget: int, checked: dict[UUID, Memory] | None = None
) -> Packed[Memory]:
    """As many of the best memories as fit. A few more are read, for some may be too long."""
    found = await retrieve(app, caller, query, filters, token_budget // _TOKENS_A_MEMORY + 10, checked)
    return pack((memory for memory, _ in found), token_budget)


async def _check(
    app: App, caller: Caller, filters: Filters, hits: Sequence[Hit], checked: dict[UUID, Memory]
) -> set[UUID]:
    """Adds the hits that Postgres confirms to `checked`, and returns the others."""
    unread = {hit.memory: hit.features for hit in hits if hit.memory not in checked}
    if unread:
        for memory in await searchable_memories(app.db, caller, unread):
            if filters.admit(memory) and describes_content(unread[memory.id], memory, app.index.keyed):
                checked[memory.id] = memory
                del unread[memory.id]
    return set(unread)
