"""What retrieval hands to the index and gets back. Text and labels come in raw and are stored only as hashes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

NUMBERS = ("time", "valid_from", "valid_to", "expires", "current_until")
"""The keys of `Document.numbers`, each in microseconds since the epoch."""

NEVER = 2.0**62
"""Later than any instant: the end of something that has none."""


class Passage(NamedTuple):
    """A piece of a memory short enough for the embedder to read whole. Each is one point."""

    text: str
    terms: Mapping[str, float]
    """BM25's term-frequency part. Qdrant multiplies it by the IDF of the caller's own corpus."""


class Document(NamedTuple):
    passages: Sequence[Passage]
    labels: Sequence[str]
    numbers: Mapping[str, float]
    features: bytes
    """Returned with every hit, for ranking."""


class Range(NamedTuple):
    number: str
    gt: float | None = None
    gte: float | None = None
    lt: float | None = None
    lte: float | None = None


class Query(NamedTuple):
    text: str
    terms: Mapping[str, float]
    audiences: Sequence[UUID]
    labels: Sequence[Sequence[str]] = ()
    """A hit has at least one label of every group."""
    ranges: Sequence[Range] = ()
    limit: int = 100


class Hit(NamedTuple):
    memory: UUID
    features: bytes
    score: float


class Hits(NamedTuple):
    """Best first, each memory once, with the score of its best passage."""

    dense: list[Hit]
    lexical: list[Hit]
