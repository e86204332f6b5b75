"""The shared store: a Qdrant server, over gRPC."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast
from uuid import UUID

import grpc
from cachetools import TTLCache
from qdrant_client import AsyncQdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.models import FieldCondition, Filter, MatchAny

from memoranda_memory.index.documents import NUMBERS, Hit
from memoranda_memory.index.stores import store
from memoranda_memory.index.stores.store import DENSE, LEXICAL, MARK_POINT, Held, Point, Selection, StoreError, Terms

TIMEOUT_SECONDS = 5
POINTS_PER_CALL = 128
READS_PER_CALL = 1000
CHANNEL_OPTIONS = {"grpc.max_reconnect_backoff_ms": 2000}
GRAPH_WALK = models.SearchParams(
    hnsw_ef=store.GRAPH_SEARCH_BREADTH,
    quantization=models.QuantizationSearchParams(rescore=True),
    acorn=models.AcornSearchParams(enable=True),
)

PAYLOAD_INDEXES: dict[str, models.PayloadSchemaParams] = {
    "audience": models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=True),
    "part_of": models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, enable_hnsw=False),
    "samples": models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, enable_hnsw=False),
    "labels": models.IntegerIndexParams(
        type=models.IntegerIndexType.INTEGER, lookup=True, range=False, enable_hnsw=False
    ),
    **{number: models.FloatIndexParams(type=models.FloatIndexType.FLOAT, enable_hnsw=False) for number in NUMBERS},
}


@contextmanager
def _remote() -> Iterator[None]:
    try:
        yield
    except grpc.aio.AioRpcError as error:
        if error.code() == grpc.StatusCode.UNAVAILABLE:  # its details name addresses, which callers need not see
            raise StoreError("Qdrant (MEMORANDA_QDRANT_URL) cannot be reached") from None
        raise StoreError(f"Qdrant (MEMORANDA_QDRANT_URL) answered {error.code().name}: {error.details()}") from None
    except QdrantException as error:
        raise StoreError(f"Qdrant (MEMORANDA_QDRANT_URL) refused a request: {error}") from None


class ServerCollection:
    def __init__(self, client: AsyncQdrantClient, name: str) -> None:
        self._client = client
        self._name = name
        self._corpus_sizes: TTLCache[tuple[str, ...], int] = TTLCache(maxsize=10_000, ttl=60)

    async def write(self, points: Sequence[Point], remove: Sequence[UUID] = ()) -> None:
        with _remote():
            for start in range(0, len(points), POINTS_PER_CALL):
                converted = [
                    models.PointStruct(
                        id=str(point.id),
                        vector={DENSE: point.dense, LEXICAL: _sparse(point.terms)},
                        payload=point.payload,
                    )
                    for point in points[start : start + POINTS_PER_CALL]
                ]
                _completed(await self._client.upsert(self._name, converted))
            if remove:
                selector = models.PointIdsList(points=[str(point) for point in remove])
                _completed(await self._client.delete(self._name, selector))

    async def read(self, memories: Sequence[UUID], *, vectors: bool = False) -> list[Held]:
        found: list[Held] = []
        for start in range(0, len(memories), READS_PER_CALL):
            some = memories[start : start + READS_PER_CALL]
            parts = Filter(
                should=[
                    models.HasIdCondition(has_id=[str(memory) for memory in some]),
                    FieldCondition(key="part_of", match=MatchAny(any=[memory.hex for memory in some])),
                ]
            )
            offset = None
            while True:
                with _remote():
                    records, offset = await self._client.scroll(
                        self._name, parts, READS_PER_CALL, offset=offset, with_vectors=[DENSE] if vectors else False
                    )
                found += _held(records)
                if offset is None:
                    break
        return found

    async def scan(self, start: UUID, limit: int) -> list[Held]:
        with _remote():
            records, _ = await self._client.scroll(self._name, limit=limit + 1, offset=str(start))
        return _held(records)[:limit]

    async def similar(self, selection: Selection, dense: list[float]) -> list[Hit]:
        # Each audience has its own graph, and a walk never leaves the one that it starts in.
        filters = [_allowed(selection, [audience]) for audience in selection.audiences]
        return await self._nearest(dense, DENSE, filters, GRAPH_WALK, selection.limit)

    async def matching(self, selection: Selection, terms: Terms) -> list[Hit]:
        own_idf = models.SearchParams(idf=models.IdfCorpusParams(corpus=await self._idf_corpus(selection.audiences)))
        filters = [_allowed(selection, selection.audiences)]
        return await self._nearest(_sparse(terms), LEXICAL, filters, own_idf, selection.limit)

    async def find(self, selection: Selection) -> list[Hit]:
        with _remote():
            records, _ = await self._client.scroll(
                self._name, _allowed(selection, selection.audiences), selection.limit, with_payload=store.HIT_FIELDS
            )
        return store.best_first([_scored(record, 0.0) for record in records], selection.limit)

    async def _nearest(
        self,
        query: list[float] | models.SparseVector,
        using: str,
        filters: list[Filter],
        params: models.SearchParams,
        limit: int,
    ) -> list[Hit]:
        requests = [
            models.QueryRequest(
                query=query, using=using, filter=allowed, params=params, limit=limit, with_payload=store.HIT_FIELDS
            )
            for allowed in filters
        ]
        with _remote():
            replies = await self._client.query_batch_points(self._name, requests)
        return store.best_first([_scored(point, point.score) for one in replies for point in one.points], limit)

    async def _idf_corpus(self, audiences: Sequence[str]) -> Filter:
        if (size := self._corpus_sizes.get(tuple(audiences))) is None:
            with _remote():
                counted = await self._client.count(self._name, Filter(must=[_audience_in(audiences)]))
            size = self._corpus_sizes[tuple(audiences)] = counted.count
        field, values = store.idf_corpus(audiences, size)
        return Filter(must=[FieldCondition(key=field, match=MatchAny(any=values))])

    async def mark(self) -> int | None:
        with _remote():
            records = await self._client.retrieve(self._name, [str(MARK_POINT)])
        return (records[0].payload or {}).get("mark") if records else None

    async def set_mark(self, mark: int) -> None:
        """Every write waits for the server's log, so all earlier ones are durable already."""
        point = models.PointStruct(id=str(MARK_POINT), vector={}, payload={"mark": mark})
        with _remote():
            _completed(await self._client.upsert(self._name, [point]))

    async def maintain(self) -> None:
        """The server optimises its own segments."""


class ServerStore:
    grace = 15.0
    durable_writes = True

    def __init__(self, client: AsyncQdrantClient) -> None:
        self._client = client
        self._collections: dict[str, ServerCollection] = {}

    @classmethod
    def connect(cls, url: str, api_key: str | None, grpc_port: int) -> "ServerStore":
        return cls(
            AsyncQdrantClient(
                url,
                api_key=api_key,
                grpc_port=grpc_port,
                prefer_grpc=True,
                timeout=TIMEOUT_SECONDS,
                grpc_options=dict(CHANNEL_OPTIONS),
                check_compatibility=False,
            )
        )

    async def open(self, name: str, dimensions: int) -> ServerCollection:
        with _remote():
            if not await self._client.collection_exists(name):
                self._collections.pop(name, None)
                await self._client.create_collection(
                    name,
                    vectors_config={DENSE: models.VectorParams(size=dimensions, distance=models.Distance.DOT)},
                    sparse_vectors_config={LEXICAL: models.SparseVectorParams(modifier=models.Modifier.IDF)},
                    quantization_config=models.ScalarQuantization(
                        scalar=models.ScalarQuantizationConfig(type=models.ScalarType.INT8)
                    ),
                    hnsw_config=models.HnswConfigDiff(
                        m=0,
                        payload_m=store.GRAPH_LINKS,
                        ef_construct=store.GRAPH_BUILD_BREADTH,
                        full_scan_threshold=store.SCAN_BELOW_KB,
                    ),
                )
            if name not in self._collections:
                indexed = (await self._client.get_collection(name)).payload_schema
                for field in PAYLOAD_INDEXES.keys() - indexed.keys():
                    await self._client.create_payload_index(name, field, PAYLOAD_INDEXES[field])
                self._collections[name] = ServerCollection(self._client, name)
        return self._collections[name]

    async def keep_only(self, names: Sequence[str], prefix: str) -> None:
        with _remote():
            for collection in (await self._client.get_collections()).collections:
                if collection.name.startswith(prefix) and collection.name not in names:
                    self._collections.pop(collection.name, None)
                    await self._client.delete_collection(collection.name)

    async def close(self) -> None:
        await self._client.close()


def _completed(result: models.UpdateResult) -> None:
    if result.status != models.UpdateStatus.COMPLETED:
        raise StoreError("Qdrant did not finish a write in time")


def _sparse(terms: Terms) -> models.SparseVector:
    return models.SparseVector(indices=terms.indices, values=terms.weights)


def _audience_in(audiences: Sequence[str]) -> FieldCondition:
    return FieldCondition(key="audience", match=MatchAny(any=list(audiences)))


def _allowed(selection: Selection, audiences: Sequence[str]) -> Filter:
    labels = [FieldCondition(key="labels", match=MatchAny(any=group)) for group in selection.labels]
    ranges = [
        FieldCondition(key=number, range=models.Range(gt=gt, gte=gte, lt=lt, lte=lte))
        for number, gt, gte, lt, lte in selection.ranges
    ]
    return Filter(must=[_audience_in(audiences), *labels, *ranges])


def _scored(point: models.ScoredPoint | models.Record, score: float) -> store.Scored:
    return (*store.hit_fields(UUID(str(point.id)), point.payload or {}), score)


def _held(records: Sequence[models.Record]) -> list[Held]:
    return [
        store.held(point, record.payload or {}, cast(dict[str, Any], record.vector or {}).get(DENSE))
        for record in records
        if (point := UUID(str(record.id))) != MARK_POINT
    ]
