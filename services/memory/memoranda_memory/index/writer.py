"""Makes points of memories, and makes the index match Postgres."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from uuid import UUID

from memoranda_common.postgres import Database
from memoranda_common.telemetry import tracing
from memoranda_memory.index.documents import Document
from memoranda_memory.index.embedding.embedder import Embedder, Vector
from memoranda_memory.index.generations import Generation, Generations
from memoranda_memory.index.hashing import Hasher
from memoranda_memory.index.stores.store import Held, Point, payload, point_id
from memoranda_memory.index.turns import Turns
from memoranda_memory.memories.record import COLUMNS, Memory
from memoranda_memory.retrieval.document import document

MEMORIES_PER_TURN = 256
POINTS_PER_WRITE = 128

log = logging.getLogger(__name__)

Vectors = Mapping[tuple[str, str], Vector]
"""By embedder identity and text."""


class Writer:
    """Another replica may overtake any write, so each is checked against Postgres once more: see `recheck`."""

    def __init__(self, db: Database, generations: Generations) -> None:
        self._db = db
        self._generations = generations
        self._turns = Turns()
        self._written: set[UUID] = set()

    async def put(self, generation: Generation, memories: Sequence[Memory], ahead: Awaitable[Vectors] | None) -> None:
        """Write memories that were just committed, without asking Postgres."""
        async with self._turns.of([memory.id for memory in memories]):
            changed = [memory.id for memory in memories if memory.version > 1]
            held = await generation.collection.read(changed, vectors=True) if changed else []
            await self._write(generation, memories, held, held, ahead)

    async def match(self, ids: Sequence[UUID], *, rewrite: bool = False, reembed: bool = False) -> None:
        """Make every generation agree with Postgres on these memories. `rewrite` distrusts versions that agree."""
        ids = list(dict.fromkeys(ids))
        for start in range(0, len(ids), MEMORIES_PER_TURN):
            some = ids[start : start + MEMORIES_PER_TURN]
            async with self._turns.of(some):
                versions = await self._db.rows(
                    "select id, version, updated_at from memory.memories where id = any(%s) and state = 'active'",
                    [some],
                )
                stamps = {memory: _stamp(version, updated_at) for memory, version, updated_at in versions}
                for generation in self._generations.all:
                    await self._match_in(generation, some, stamps, rewrite=rewrite, reembed=reembed)

    async def recheck(self) -> None:
        """Undo any write of this process that landed after a newer version or a delete."""
        written, self._written = self._written, set()
        try:
            await self.match(list(written))
        except BaseException:
            self._written |= written
            raise

    async def _match_in(
        self, generation: Generation, ids: Sequence[UUID], stamps: Mapping[UUID, int], *, rewrite: bool, reembed: bool
    ) -> None:
        held = await generation.collection.read(ids)
        current = Counter(point.memory for point in held if point.stamp == stamps.get(point.memory))
        whole = {point.memory for point in held if current[point.memory] == point.parts}
        whole -= {point.memory for point in held if point.stamp != stamps.get(point.memory)}
        wanted = [memory for memory in stamps if rewrite or memory not in whole] if generation.embedder else []
        outdated = [point for point in held if point.memory not in whole or (rewrite and generation.embedder)]
        memories: list[Memory] = []
        reusable: list[Held] = []
        if wanted:
            memories = await self._db.records(
                Memory, f"select {COLUMNS} from memory.memories m where id = any(%s) and state = 'active'", [wanted]
            )
            for source in [] if reembed else self._vector_sources(generation):
                reusable += await source.collection.read(wanted, vectors=True)
        if memories or outdated:
            await self._write(generation, memories, outdated, reusable, None)

    def _vector_sources(self, generation: Generation) -> list[Generation]:
        own = generation.row
        return [
            other
            for other in self._generations.all
            if other.row.name == own.name
            or (own.copies_vectors and (other.row.embedder, other.row.dimensions) == (own.embedder, own.dimensions))
        ]

    async def _write(
        self,
        generation: Generation,
        memories: Sequence[Memory],
        replaced: Sequence[Held],
        reusable: Sequence[Held],
        ahead: Awaitable[Vectors] | None,
    ) -> None:
        hasher, embedder = generation.hasher, generation.embedder
        documents = await documents_of(memories, hasher)
        digests = {text: hasher.keyed(text) for text in texts_of(documents)}
        stored = {point.digest: point.dense for point in reusable if point.dense}
        embedded = dict(await ahead) if ahead else {}
        identity = generation.row.embedder
        if embedder:
            new = [
                text for text, digest in digests.items() if digest not in stored and (identity, text) not in embedded
            ]
            embedded |= await embed(embedder, new)

        def dense(text: str) -> list[float]:
            return stored.get(digests[text]) or embedded[identity, text].tolist()

        leftover = {point.id for point in replaced}
        written = {point.memory for point in replaced}
        points: list[Point] = []
        try:
            for memory, indexed in zip(memories, documents, strict=True):
                for point in _points(memory, indexed, hasher, digests, dense):
                    points.append(point)
                    leftover.discard(point.id)
                    written.add(memory.id)
                if len(points) >= POINTS_PER_WRITE:
                    await _store(generation, points, [])
                    points = []
                elif len(memories) > 1:
                    await asyncio.sleep(0)
            await _store(generation, points, list(leftover))
        finally:
            self._written |= written  # a write that timed out may land all the same


async def _store(generation: Generation, points: Sequence[Point], remove: Sequence[UUID]) -> None:
    with tracing.step("qdrant upsert" if points else "qdrant delete"):
        await generation.collection.write(points, remove)


def _points(
    memory: Memory, indexed: Document, hasher: Hasher, digests: Mapping[str, int], dense: Callable[[str], list[float]]
) -> Iterator[Point]:
    labels = [hasher.keyed(label) for label in indexed.labels]
    for part, (text, terms) in enumerate(indexed.passages):
        fields = payload(
            memory.id,
            part,
            parts=len(indexed.passages),
            stamp=_stamp(memory.version, memory.updated_at),
            digest=digests[text],
            audience=memory.audience,
            labels=labels,
            numbers=indexed.numbers,
            features=indexed.features,
        )
        yield Point(point_id(memory.id, part), dense(text), hasher.terms(terms), fields)


async def documents_of(memories: Sequence[Memory], hasher: Hasher) -> list[Document]:
    documents: list[Document] = []
    for memory in memories:
        if documents:
            await asyncio.sleep(0)  # a batch shares the event loop with other callers
        try:
            documents.append(document(memory, hasher.keyed))
        except Exception:  # left owed, one such memory would stop everyone's searches
            log.exception("Memory %s cannot be indexed, and no search will find it", memory.id)
            documents.append(Document([], [], {}, b""))
    return documents


def texts_of(documents: Iterable[Document]) -> list[str]:
    return list(dict.fromkeys(passage.text for indexed in documents for passage in indexed.passages))


async def embed(embedder: Embedder, texts: Sequence[str]) -> Vectors:
    if not texts:
        return {}
    with tracing.step("embed", {"passages": len(texts)}):
        vectors = await embedder.documents(texts)
    return {(embedder.identity, text): vector for text, vector in zip(texts, vectors, strict=True)}


def _stamp(version: int, updated_at: datetime) -> int:
    """The time tells apart two changes that got the same version, one before a restore and one after."""
    return int(updated_at.timestamp() * 1e6) + version
