"""The interface that both stores implement, and the payload that both write."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol
from uuid import UUID, uuid5

from memoranda_memory.index.documents import Hit, Range

DENSE = "dense"
LEXICAL = "lexical"
HIT_FIELDS = ["part_of", "features"]

MARK_POINT = UUID("6d61726b-9c1e-8f5a-b7d2-3e40a1c6f958")
"""A point with no vector and no audience. It holds the mark, so the mark is backed up and restored with the rest."""

GRAPH_LINKS = 16
GRAPH_BUILD_BREADTH = 100
GRAPH_SEARCH_BREADTH = 100
SCAN_BELOW_KB = 6000
"""A caller with fewer vectors than this (4,000 of the default model's) is searched exactly."""

IDF_CORPUS_LIMIT = 12_000
SAMPLE_RATES = (4, 16, 64, 256, 1024)
"""Qdrant visits every point of an IDF corpus for each query, so a larger corpus is represented by a fixed sample."""


class StoreError(Exception):
    """The store cannot be reached, or has failed."""


class Terms(NamedTuple):
    indices: list[int]
    weights: list[float]


class Point(NamedTuple):
    id: UUID
    dense: list[float]
    terms: Terms
    payload: dict[str, Any]


class Held(NamedTuple):
    """What a store holds of a point. `stamp` stands for the memory's version, `digest` for the embedded text."""

    id: UUID
    memory: UUID
    stamp: int
    parts: int
    digest: int
    dense: list[float] | None


Scored = tuple[UUID, bytes, float]
"""A `Hit` as a plain tuple, which is quicker to make."""


class Selection(NamedTuple):
    audiences: Sequence[str]
    labels: Sequence[list[int]]
    ranges: Sequence[Range]
    limit: int


class Collection(Protocol):
    """The points of one generation. Every method may raise `StoreError`."""

    async def write(self, points: Sequence[Point], remove: Sequence[UUID] = ()) -> None:
        """Searches see the change on return. It is durable once `set_mark` has returned."""

    async def read(self, memories: Sequence[UUID], *, vectors: bool = False) -> list[Held]:
        """Every point of these memories."""

    async def scan(self, start: UUID, limit: int) -> list[Held]:
        """Points in the order of their ids, from `start` on. Fewer than `limit` means that there are no more."""

    async def similar(self, selection: Selection, dense: list[float]) -> list[Hit]:
        """Scored by cosine."""

    async def matching(self, selection: Selection, terms: Terms) -> list[Hit]:
        """Scored by BM25. IDF is taken over the selection's audiences, whatever its other conditions."""

    async def find(self, selection: Selection) -> list[Hit]:
        """What matches, unscored."""

    async def mark(self) -> int | None: ...

    async def set_mark(self, mark: int) -> None: ...

    async def maintain(self) -> None:
        """Do whatever keeps searches fast. May take minutes; the other methods work meanwhile."""


class VectorStore(Protocol):
    grace: float
    """Seconds within which the writer of a memory has finished or given up its own write to this store."""
    durable_writes: bool
    """Whether a write is durable at once. If not, a crash can leave any write since the last mark half done."""

    async def open(self, name: str, dimensions: int) -> Collection:
        """Return the collection, first creating it if it is missing or was lost."""

    async def keep_only(self, names: Sequence[str], prefix: str) -> None:
        """Drop this installation's other collections, files and all. Its names begin with `prefix`."""

    async def close(self) -> None: ...


def point_id(memory: UUID, part: int) -> UUID:
    return uuid5(memory, str(part)) if part else memory


def payload(
    memory: UUID,
    part: int,
    *,
    parts: int,
    stamp: int,
    digest: int,
    audience: UUID,
    labels: list[int],
    numbers: Mapping[str, float],
    features: bytes,
) -> dict[str, Any]:
    fields = {"audience": audience.hex, "labels": labels, "features": features.hex(), **numbers}
    fields |= {"stamp": stamp, "parts": parts, "digest": digest}
    if part:
        fields["part_of"] = memory.hex
    draw = zlib.crc32(memory.bytes)
    if samples := [f"{audience.hex}/{rate}" for rate in SAMPLE_RATES if draw % rate == 0]:
        fields["samples"] = samples
    return fields


def idf_corpus(audiences: Sequence[str], points: int) -> tuple[str, list[str]]:
    """The field and values that select the IDF corpus of a caller who sees this many points."""
    if points <= IDF_CORPUS_LIMIT:
        return "audience", list(audiences)
    rate = next((rate for rate in SAMPLE_RATES if points <= IDF_CORPUS_LIMIT * rate), SAMPLE_RATES[-1])
    return "samples", [f"{audience}/{rate}" for audience in audiences]


def memory_of(point: UUID, fields: Mapping[str, Any]) -> UUID:
    return UUID(fields["part_of"]) if "part_of" in fields else point


def hit_fields(point: UUID, fields: Mapping[str, Any]) -> tuple[UUID, bytes]:
    return memory_of(point, fields), bytes.fromhex(fields["features"])


def held(point: UUID, fields: Mapping[str, Any], dense: list[float] | None = None) -> Held:
    return Held(point, memory_of(point, fields), fields["stamp"], fields["parts"], fields["digest"], dense)


def best_first(scored: Iterable[Scored], limit: int) -> list[Hit]:
    """Each memory once. Equal scores go by id, since Qdrant leaves their order open."""
    best: dict[int, Hit] = {}
    ordered = sorted([(-score, memory.int, memory, features) for memory, features, score in scored])
    for cost, key, memory, features in ordered:
        if key not in best:
            best[key] = Hit(memory, features, -cost)
    return list(best.values())[:limit]
