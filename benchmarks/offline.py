"""The product's own indexing and ranking code over exact scores, with no stack: quick enough to refit on."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from types import SimpleNamespace
from typing import NamedTuple, cast
from uuid import NAMESPACE_URL, UUID, uuid5

import numpy as np

from benchmarks.locomo import Item, Question
from memoranda_memory.access.policy import Policy
from memoranda_memory.index.documents import Hit, Hits, Query
from memoranda_memory.index.embedding.embedder import Vector
from memoranda_memory.index.embedding.model_files import Model
from memoranda_memory.index.embedding.onnx import OnnxEmbedder
from memoranda_memory.index.stores.store import best_first
from memoranda_memory.memories.record import Memory
from memoranda_memory.retrieval import question as reading
from memoranda_memory.retrieval.candidates import Candidates, Column
from memoranda_memory.retrieval.coincidence import is_coincidence
from memoranda_memory.retrieval.document import document
from memoranda_memory.retrieval.filters import Filters
from memoranda_memory.retrieval.gathering import gather, index_query
from memoranda_memory.retrieval.ranking import WEIGHTS, rank

K = 10
FLOOR = Policy().relevance_floor
_WRITTEN_AT = datetime(2030, 1, 1, tzinfo=UTC)


@cache
def _embedder() -> OnnxEmbedder:
    return OnnxEmbedder(Model.configured())


@cache
def embed(text: str) -> Vector:
    return _embedder().encode(text)


class ExactIndex:
    """Scores every passage, as Qdrant does for a corpus of this size. It applies no filter but one group of labels."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.audiences = [uuid5(NAMESPACE_URL, repr(items))]
        self.items = {UUID(int=number): item for number, item in enumerate(items)}
        self.memories = dict(zip(self.items, _memories(items), strict=True))
        self._labelled: dict[str, list[Hit]] = defaultdict(list)
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        self._points: list[Hit] = []
        vectors = []
        for identifier, memory in self.memories.items():
            indexed = document(memory, self.keyed)
            hit = Hit(identifier, indexed.features, 0)
            for label in indexed.labels:
                self._labelled[label].append(hit)
            for passage in indexed.passages:
                for term, weight in passage.terms.items():
                    self._postings[term][len(self._points)] = weight
                self._points.append(hit)
                vectors.append(embed(passage.text))
        self._vectors = np.array(vectors)

    @staticmethod
    def keyed(text: str) -> int:
        return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)

    async def search(self, query: Query) -> Hits:
        bm25 = np.zeros(len(self._points))
        for term, weight in query.terms.items():
            posting = self._postings[term]
            idf = math.log(1 + (len(self._points) - len(posting) + 0.5) / (len(posting) + 0.5))
            bm25[list(posting)] += weight * idf * np.array(list(posting.values()))
        lexical = [hit for hit in self._best(bm25, query.limit) if hit.score]
        return Hits(self._best(self._vectors @ embed(query.text), query.limit), lexical)

    async def find(self, query: Query) -> list[Hit]:
        return [hit for label in query.labels[0] for hit in self._labelled[label]]

    def _best(self, scores: Column, limit: int) -> list[Hit]:
        best = np.argsort(-scores, kind="stable")[: 2 * limit]
        return best_first((self._points[point]._replace(score=float(scores[point])) for point in best), limit)


class Trial(NamedTuple):
    """One question with its candidates, ready to be ranked with any weights."""

    asked: Question
    question: reading.Question
    candidates: Candidates
    store: ExactIndex

    def recall(self, ranked: Iterable[Hit]) -> float:
        return self.asked.recall(self.store.items[hit.memory] for hit in list(ranked)[:K])

    def ranked_recall(self, weights: Mapping[str, float] = WEIGHTS) -> float:
        best = [self.candidates.hits[place] for place in rank(self.question, self.candidates, weights).order[:K]]
        found = (self.store.memories[hit.memory] for hit in best)
        return 0 if is_coincidence(self.question, self.candidates.similarities, FLOOR, found) else self.recall(best)


async def trials(items: Sequence[Item], questions: Iterable[Question]) -> list[Trial]:
    index = ExactIndex(items)
    prepared = []
    for asked in questions:
        question = reading.read_question(asked.text, index.keyed, Model.configured().name)
        query = await index_query(index, index.audiences, asked.text, question, Filters.current(), K)
        prepared.append(Trial(asked, question, await gather(index, query, question, FLOOR), index))
    return prepared


def _memories(items: Iterable[Item]) -> Iterable[Memory]:
    """With only the fields that indexing reads."""
    lengths: dict[str, int] = defaultdict(int)
    for fields, _ in items:
        if run := fields.get("runId"):
            lengths[run] += 1
        memory = SimpleNamespace(
            type=fields.get("type", "fact"),
            content=fields["content"],
            speaker=fields.get("speaker"),
            run_id=run,
            run_key=run,
            position=lengths[run] if run else None,
            occurred_at=datetime.fromisoformat(fields["occurredAt"]) if "occurredAt" in fields else None,
            created_at=_WRITTEN_AT,
            valid_from=_WRITTEN_AT,
            tags=[],
            confidence=1,
            **dict.fromkeys(["metadata", "valid_to", "expires_at", "superseded_at", "review_state"]),
        )
        yield cast(Memory, memory)
