"""One Qdrant Edge shard. Every call is synchronous and holds the GIL."""

import ctypes
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast
from uuid import UUID

import qdrant_edge as edge
from qdrant_edge import FieldCondition, Filter, MatchAny, UpdateOperation

from memoranda_memory.index.documents import NUMBERS, Hit
from memoranda_memory.index.stores import store
from memoranda_memory.index.stores.store import (
    DENSE,
    LEXICAL,
    MARK_POINT,
    Held,
    Point,
    Scored,
    Selection,
    StoreError,
    Terms,
)

CACHED_HITS = 20_000
CACHED_SIZES = 1000
INDEX_ABOVE_KB = 3000
MAPPED = edge.Memory.Cached  # read from the files in place, so that loading a shard is quick
EXACT = edge.SearchParams(exact=True)
GRAPH_WALK = edge.SearchParams(
    hnsw_ef=store.GRAPH_SEARCH_BREADTH,
    quantization=edge.QuantizationSearchParams(rescore=True),
    acorn=edge.AcornSearchParams(enable=True),
)

log = logging.getLogger(__name__)


@contextmanager
def _engine() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the engine raises nothing narrower
        raise StoreError(f"Qdrant Edge failed: {error}") from error


class Shard:
    def __init__(self, path: Path, shard: edge.EdgeShard, dimensions: int) -> None:
        self.path = path
        self._shard = shard
        self._scan_limit = store.SCAN_BELOW_KB * 1024 // (4 * dimensions)
        # Reading a hit's payload costs more than finding it, so the part that hits need is kept.
        self._hit_fields: dict[int, tuple[UUID, bytes]] = {}
        self._sizes: dict[str, int] = {}

    @classmethod
    @_engine()
    def create(cls, path: Path, dimensions: int) -> "Shard":
        path.mkdir(parents=True)
        config = edge.EdgeConfig(
            vectors={DENSE: edge.EdgeVectorParams(dimensions, edge.Distance.Dot, memory=edge.Memory.Cold)},
            quantization_config=edge.ScalarQuantizationConfig(edge.ScalarType.Int8, memory=MAPPED),
            sparse_vectors={LEXICAL: edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf, memory=MAPPED)},
            hnsw_config=edge.HnswIndexConfig(
                0, store.GRAPH_BUILD_BREADTH, store.SCAN_BELOW_KB, max_indexing_threads=1, payload_m=store.GRAPH_LINKS
            ),
            optimizers=edge.EdgeOptimizersConfig(default_segment_number=1, indexing_threshold=INDEX_ABOVE_KB),
            max_search_threads=1,
            wal_enabled=False,  # Postgres records what is owed since the last flush
        )
        shard = edge.EdgeShard.create(str(path), config)
        indexes: dict[str, edge.PayloadSchemaParams] = {
            "audience": edge.KeywordIndexParams(is_tenant=True, memory=MAPPED),
            "part_of": edge.KeywordIndexParams(enable_hnsw=False, memory=MAPPED),
            "samples": edge.KeywordIndexParams(enable_hnsw=False, memory=MAPPED),
            "labels": edge.IntegerIndexParams(lookup=True, range=False, enable_hnsw=False, memory=MAPPED),
            **{number: edge.FloatIndexParams(enable_hnsw=False, memory=MAPPED) for number in NUMBERS},
        }
        for field, index in indexes.items():
            shard.update(UpdateOperation.create_field_index(field, index))
        shard.flush()
        return cls(path, shard, dimensions)

    @classmethod
    @_engine()
    def load(cls, path: Path, dimensions: int) -> "Shard":
        return cls(path, edge.EdgeShard.load(str(path)), dimensions)

    @_engine()
    def write(self, points: Sequence[Point], remove: Sequence[UUID]) -> None:
        self._sizes.clear()
        for changed in (*remove, *(point.id for point in points)):
            self._hit_fields.pop(changed.int, None)
        if remove:
            self._shard.update(UpdateOperation.delete_points(list(remove)))
        if points:
            converted = [
                edge.Point(point.id, {DENSE: point.dense, LEXICAL: edge.SparseVector(*point.terms)}, point.payload)
                for point in points
            ]
            self._shard.update(UpdateOperation.upsert_points(converted))

    @_engine()
    def copy_from(self, source: "Shard", ids: list[UUID]) -> None:
        records = source._shard.retrieve(list(ids), with_payload=True, with_vector=True)
        self._shard.update(UpdateOperation.delete_points(list(ids)))
        points = [edge.Point(record.id, cast("edge.Vector", record.vector), record.payload) for record in records]
        self._shard.update(UpdateOperation.upsert_points(points))

    @_engine()
    def read(self, memories: Sequence[UUID], vectors: bool) -> list[Held]:
        with_vector: edge.WithVectorType = [DENSE] if vectors else False
        records = self._shard.retrieve(list(memories), with_payload=True, with_vector=with_vector)
        later_parts = Filter(must=[_any_of("part_of", [memory.hex for memory in memories])])
        if count := self._shard.count(edge.CountRequest(filter=later_parts)):
            request = edge.ScrollRequest(limit=count, filter=later_parts, with_payload=True, with_vector=with_vector)
            records += self._shard.scroll(request)[0]
        return _held(records)

    @_engine()
    def scan(self, start: UUID, limit: int) -> list[Held]:
        return _held(self._shard.scroll(edge.ScrollRequest(start, limit + 1, with_payload=True))[0])[:limit]

    @_engine()
    def similar(self, selection: Selection, dense: list[float]) -> list[Hit]:
        query, sizes = edge.Query.Nearest(dense, DENSE), self._sizes_of(selection.audiences)
        small = [audience for audience, size in sizes.items() if size <= self._scan_limit]
        found = self._nearest(query, selection, small, EXACT)
        for large in sizes.keys() - small:  # each has its own graph, and a walk never leaves the one that it starts in
            found += self._nearest(query, selection, [large], GRAPH_WALK)
        return store.best_first(found, selection.limit)

    @_engine()
    def matching(self, selection: Selection, terms: Terms) -> list[Hit]:
        query, sizes = edge.Query.Nearest(edge.SparseVector(*terms), LEXICAL), self._sizes_of(selection.audiences)
        corpus = Filter(must=[_any_of(*store.idf_corpus(list(sizes), sum(sizes.values())))])
        found = self._nearest(query, selection, list(sizes), edge.SearchParams(idf=edge.IdfParams(corpus)))
        return store.best_first(found, selection.limit)

    @_engine()
    def find(self, selection: Selection) -> list[Hit]:
        allowed = _allowed(selection, selection.audiences)
        found, _ = self._shard.scroll(edge.ScrollRequest(limit=selection.limit, filter=allowed, with_payload=False))
        return store.best_first([(*fields, 0.0) for fields in self._fields_of(found)], selection.limit)

    def _nearest(
        self, query: edge.Query, selection: Selection, audiences: Sequence[str], params: edge.SearchParams
    ) -> list[Scored]:
        if not audiences:
            return []
        request = edge.SearchRequest(query, selection.limit, filter=_allowed(selection, audiences), params=params)
        found = self._shard.search(request)
        return [(*fields, point.score) for fields, point in zip(self._fields_of(found), found, strict=True)]

    def _sizes_of(self, audiences: Sequence[str]) -> dict[str, int]:
        """As the payload index estimates them, without visiting the points."""
        for audience in audiences:
            if audience not in self._sizes:
                only = Filter(must=[FieldCondition("audience", match=edge.MatchValue(audience))])
                self._sizes[audience] = self._shard.count(edge.CountRequest(exact=False, filter=only))
        sizes = {audience: self._sizes[audience] for audience in audiences}
        if len(self._sizes) > CACHED_SIZES:
            self._sizes.clear()
        return sizes

    def _fields_of(self, points: Sequence[edge.ScoredPoint | edge.Record]) -> list[tuple[UUID, bytes]]:
        ids, known = cast(list[UUID], [point.id for point in points]), self._hit_fields
        if len(known) > CACHED_HITS:
            known.clear()
        if missing := [point for point in ids if point.int not in known]:
            for record in self._shard.retrieve(list(missing), with_payload=store.HIT_FIELDS, with_vector=False):
                point = cast(UUID, record.id)
                known[point.int] = store.hit_fields(point, record.payload or {})
        return [known[point.int] for point in ids]

    @_engine()
    def mark(self) -> int | None:
        records = self._shard.retrieve([MARK_POINT], with_payload=True, with_vector=False)
        return (records[0].payload or {}).get("mark") if records else None

    @_engine()
    def set_mark(self, mark: int) -> None:
        self._shard.update(UpdateOperation.upsert_points([edge.Point(MARK_POINT, {}, {"mark": mark})]))
        self._shard.flush()

    @_engine()
    def flush(self) -> None:
        self._shard.flush()

    @_engine()
    def points(self) -> int:
        return self._shard.count(edge.CountRequest())

    @_engine()
    def outside_graphs(self) -> int:
        """Points whose dense vector is not yet indexed. Every point's sparse vector always is."""
        info = self._shard.info()
        return max(0, 2 * info.points_count - info.indexed_vectors_count)

    def close(self) -> None:
        try:
            self._shard.close()
        except Exception as error:  # its files may be gone; what it could not flush is still owed
            log.warning("The vector index did not close cleanly: %s", error)
        if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            malloc_trim(0)  # glibc would keep what the shard has freed


def _allowed(selection: Selection, audiences: Sequence[str]) -> Filter:
    labels = [FieldCondition("labels", match=MatchAny(group)) for group in selection.labels]
    ranges = [
        FieldCondition(number, range=edge.RangeFloat(gt=gt, gte=gte, lt=lt, lte=lte))
        for number, gt, gte, lt, lte in selection.ranges
    ]
    return Filter(must=[_any_of("audience", audiences), *labels, *ranges])


def _any_of(field: str, values: Sequence[str]) -> FieldCondition:
    return FieldCondition(field, match=MatchAny(list(values)))


def _held(records: Sequence[edge.Record]) -> list[Held]:
    return [
        store.held(point, record.payload or {}, cast(dict[str, Any], record.vector or {}).get(DENSE))
        for record in records
        if (point := cast(UUID, record.id)) != MARK_POINT
    ]
