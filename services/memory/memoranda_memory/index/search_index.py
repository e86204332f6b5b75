"""The vector index, as the rest of the memory service sees it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar
from uuid import UUID

import msgspec

from memoranda_common import settings
from memoranda_common.errors import ApiError
from memoranda_common.postgres import Database
from memoranda_common.telemetry import tracing
from memoranda_common.workers import Worker, working
from memoranda_memory.index.documents import Hit, Hits, Query
from memoranda_memory.index.embedding import load_embedder
from memoranda_memory.index.embedding.embedder import Embedder
from memoranda_memory.index.embedding.model_files import ModelError
from memoranda_memory.index.failures import as_unavailable
from memoranda_memory.index.generations import Generation, Generations
from memoranda_memory.index.stores.store import Selection, StoreError, VectorStore
from memoranda_memory.index.upkeep import Upkeep
from memoranda_memory.index.writer import Vectors, Writer, documents_of, embed, texts_of
from memoranda_memory.memories.record import Memory

SEARCH_WAITS_SECONDS = 3
START_WAITS_SECONDS = 5
STOP_WAITS_SECONDS = 3
MAINTAIN_EVERY_SECONDS = 5
PROGRESS_EVERY_SECONDS = 0.1

Ahead = asyncio.Task[Vectors]
Found = TypeVar("Found")


class StoreSettings(msgspec.Struct, frozen=True):
    data_dir: str | None = None
    qdrant_url: str | None = None
    qdrant_api_key: str | None = None
    qdrant_grpc_port: int = 6334


def configured_store() -> VectorStore:
    given = settings.load(StoreSettings)
    if given.qdrant_url:
        from memoranda_memory.index.stores.server import ServerStore  # slow to import, and large

        return ServerStore.connect(given.qdrant_url, given.qdrant_api_key, given.qdrant_grpc_port)
    if not given.data_dir:
        raise SystemExit("MEMORANDA_QDRANT_URL must be set, or MEMORANDA_DATA_DIR for an embedded index")
    from memoranda_memory.index.stores.edge import EdgeStore

    return EdgeStore(Path(given.data_dir) / "index")


class SearchIndex:
    """Usable inside `running()`. Its hits may be stale: the caller checks them against Postgres."""

    def __init__(self, db: Database, open_store: Callable[[], VectorStore] = configured_store) -> None:
        self._db = db
        self._open_store = open_store

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as cleanup:
            try:
                self._configured = await asyncio.to_thread(load_embedder)
                cleanup.push_async_callback(self._configured.close)
                store = self._open_store()
            except (ModelError, StoreError) as error:
                raise SystemExit(str(error)) from None
            cleanup.push_async_callback(store.close)
            self._generations = Generations(self._db, store, self._configured)
            cleanup.push_async_callback(self._generations.close)
            self._writer = Writer(self._db, self._generations)
            self._upkeep = Upkeep(self._db, store, self._generations, self._writer)
            if not store.durable_writes:
                cleanup.push_async_callback(self._finish)
            maintenance = Worker("index maintenance", self._maintain, MAINTAIN_EVERY_SECONDS)
            await cleanup.enter_async_context(working([self._upkeep.worker, maintenance]))
            await self._upkeep.await_searchable(START_WAITS_SECONDS)
            yield

    @property
    def embedder(self) -> Embedder:
        """The one that searches use. While a new index is being built, that is still the old one's."""
        live = self._generations.live
        return (live and live.embedder) or self._configured

    def keyed(self, text: str) -> int:
        if not (live := self._generations.live):
            raise ApiError("unavailable", self._upkeep.problem)
        return live.hasher.keyed(text)

    def embed_ahead(self, memories: Sequence[Memory]) -> Ahead:
        """Start embedding while the commit is on its way. Hand the result to `publish`, or cancel it."""
        return asyncio.create_task(self._embed_ahead([memory for memory in memories if memory.state == "active"]))

    async def publish(self, memories: Sequence[Memory], ahead: Ahead | None = None) -> None:
        """Make committed memories searchable. If that fails, searches are refused until it has been done."""
        try:
            live = self._generations.live
            if self._upkeep.behind or not live or not live.embedder:
                self._upkeep.fell_behind(self._upkeep.problem)
                return
            with as_unavailable():
                active = {memory.id: memory for memory in memories if memory.state == "active"}
                await self._writer.put(live, list(active.values()), ahead)
                await self._writer.match([memory.id for memory in memories if memory.id not in active])
        except ApiError as error:
            self._upkeep.fell_behind(error.detail)
        finally:
            if ahead:
                ahead.cancel()

    async def refresh(self, ids: Sequence[UUID]) -> bool:
        """Make the index match Postgres for these memories. False if that is still owed."""
        try:
            with as_unavailable():
                if self._upkeep.behind:
                    await self._generations.load()
                await self._writer.match(ids, rewrite=True)
        except ApiError as error:
            self._upkeep.fell_behind(error.detail)
            return False
        return True

    async def count(self, ids: Sequence[UUID]) -> int:
        """How many points these memories have, in all generations."""
        with as_unavailable(), tracing.step("qdrant retrieve"):
            return sum([len(await each.collection.read(ids)) for each in await self._generations.load()])

    async def search(self, query: Query) -> Hits:
        async def search_in(live: Generation) -> Hits:
            selection = _selection(query, live)
            with tracing.step("embed"):
                embedding = await (live.embedder or self._configured).start_query(query.text)
                try:
                    with tracing.step("qdrant query", {"side": "lexical"}):
                        lexical = await live.collection.matching(selection, live.hasher.terms(query.terms))
                    dense = (await embedding).tolist()
                finally:
                    embedding.cancel()
            with tracing.step("qdrant query", {"side": "dense"}):
                return Hits(await live.collection.similar(selection, dense), lexical)

        return await self._from_live(search_in)

    async def find(self, query: Query) -> list[Hit]:
        """What passes the query's filters, unscored. Its text and terms are not used."""
        with tracing.step("qdrant scroll"):
            return await self._from_live(lambda live: live.collection.find(_selection(query, live)))

    async def reconcile(self) -> None:
        """Compare the whole index with a database that may have been restored.

        Searches are refused meanwhile only if the marks show that it was.
        """
        await self._upkeep.reconcile()
        await self._upkeep.await_searchable(START_WAITS_SECONDS)

    async def rebuild(self, *, reembed: bool) -> AsyncIterator[tuple[int, int]]:
        """Build a new generation, yielding memories done and in all, until the old one's files are gone."""
        with as_unavailable():
            replaced = {row.name for row in await self._generations.rows()}
            await self._generations.begin(copies_vectors=not reembed)
            self._upkeep.worker.wake()
            total = await self._db.value("select count(*) from memory.memories where state = 'active'")
            while not (newest := (await self._generations.rows())[-1]).whole or not newest.live:
                yield min(newest.checked, total), total
                await asyncio.sleep(PROGRESS_EVERY_SECONDS)
            if newest.name in replaced:
                raise ApiError("unavailable", "the rebuild was called off by a restore or a change of embedder")
            await self._generations.load()
            await self._generations.drop_replaced()
        yield total, total

    async def lag(self) -> float:
        """Seconds since the oldest change that the index is not yet known to hold durably, or 0."""
        oldest = "select extract(epoch from clock_timestamp() - owed_at) from memory.index_owed order by seq limit 1"
        return float(await self._db.value(oldest) or 0)

    async def _embed_ahead(self, memories: Sequence[Memory]) -> Vectors:
        live = self._generations.live
        if live and live.embedder:
            with suppress(ApiError), as_unavailable():  # `publish` meets the same failure, and deals with it
                return await embed(live.embedder, texts_of(await documents_of(memories, live.hasher)))
        return {}

    async def _from_live(self, read: Callable[[Generation], Awaitable[Found]]) -> Found:
        """A second try covers a generation that was switched or lost under the first."""
        for _ in range(2):
            ready = self._upkeep.searchable.is_set() or await self._upkeep.await_searchable(SEARCH_WAITS_SECONDS)
            if not ready or not (live := self._generations.live):
                break
            with as_unavailable():
                try:
                    return await read(live)
                except StoreError as error:
                    self._upkeep.fell_behind(str(error))
        raise ApiError("unavailable", self._upkeep.problem)

    async def _maintain(self) -> None:
        with as_unavailable():
            for generation in self._generations.all:
                if generation.row.whole:
                    await generation.collection.maintain()

    async def _finish(self) -> None:
        with suppress(ApiError, TimeoutError), as_unavailable():  # what is left stays owed
            async with asyncio.timeout(STOP_WAITS_SECONDS):
                await self._upkeep.finish()


def _selection(query: Query, live: Generation) -> Selection:
    labels = [[live.hasher.keyed(label) for label in group] for group in query.labels]
    return Selection([audience.hex for audience in query.audiences], labels, query.ranges, query.limit)
