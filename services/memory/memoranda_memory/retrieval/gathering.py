"""Asks the index for a query's candidates: by meaning, by words, and by lying next to one of those."""

from collections.abc import Collection, Sequence
from typing import Protocol
from uuid import UUID

from cachetools import TTLCache

from memoranda_memory.index.documents import Hit, Hits, Query
from memoranda_memory.retrieval.candidates import Candidates
from memoranda_memory.retrieval.facets import entry_label, speaker_label
from memoranda_memory.retrieval.filters import Filters
from memoranda_memory.retrieval.question import Question, addressed_to

LEAST_DEPTH, MOST_DEPTH = 48, 100  # hits from each side of the index; more cost time and add no recall
LENDERS_SHARE = 4  # where matches fill the list, only the best quarter bring their neighbours along
POINTS_AN_ENTRY = 100  # the longest content has about this many passages

# Only what was found is remembered, so a new speaker counts at once.
_known_speakers: TTLCache[tuple[int, ...], bool] = TTLCache(10_000, 60)


class Index(Protocol):
    def keyed(self, text: str, /) -> int: ...

    async def search(self, query: Query, /) -> Hits: ...

    async def find(self, query: Query, /) -> list[Hit]: ...


async def index_query(
    index: Index, audiences: Sequence[UUID], text: str, question: Question, filters: Filters, limit: int
) -> Query:
    """A speaker's name is not embedded: it would pull in everything that they said, whatever its subject."""
    speakers = [word for word, term in question.names.items() if await _is_speaker(index, audiences, term)]
    depth = min(max(limit, LEAST_DEPTH), MOST_DEPTH)
    return Query(addressed_to(text, speakers), question.terms, audiences, filters.labels, filters.ranges, depth)


async def gather(
    index: Index, query: Query, question: Question, floor: float, outdated: Collection[UUID] = ()
) -> Candidates:
    """Outdated hits are left out before anything is scored, so they lend their neighbours nothing."""
    hits = await index.search(query._replace(limit=query.limit + len(outdated)))
    hits = Hits(*(_without(side, outdated)[: query.limit] for side in hits))
    candidates = Candidates(question, hits, query.limit, floor)
    plenty = candidates.matches.sum() >= query.limit
    if places := candidates.missing_neighbours(query.limit // LENDERS_SHARE if plenty else query.limit):
        entries = [entry_label(run, position) for run, position in places]
        wanted = query._replace(labels=[entries, *query.labels], limit=len(entries) * POINTS_AN_ENTRY)
        candidates.add(_without(await index.find(wanted), outdated))
    return candidates


async def _is_speaker(index: Index, audiences: Sequence[UUID], term: str) -> bool:
    key = (index.keyed(term), *(audience.int for audience in audiences))
    if key not in _known_speakers and await index.find(Query("", {}, audiences, [[speaker_label(term)]], limit=1)):
        _known_speakers[key] = True
    return key in _known_speakers


def _without(hits: list[Hit], outdated: Collection[UUID]) -> list[Hit]:
    return [hit for hit in hits if hit.memory not in outdated] if outdated else hits
