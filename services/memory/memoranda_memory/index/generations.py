"""Which collections exist, and which embedder made each."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from memoranda_common.postgres import Database
from memoranda_memory.index.embedding import load_embedder
from memoranda_memory.index.embedding.embedder import Embedder
from memoranda_memory.index.embedding.model_files import Model, ModelError, local_folder
from memoranda_memory.index.hashing import Hasher
from memoranda_memory.index.stores.store import Collection, StoreError, VectorStore
from memoranda_memory.retrieval.document import SCHEME

QUEUE_SECONDS = 10

log = logging.getLogger(__name__)
_hasher = lru_cache(maxsize=1)(Hasher)


class Row(NamedTuple):
    name: str
    live: bool
    embedder: str
    scheme: int
    dimensions: int
    model: dict[str, Any]
    hash_key: bytes
    copies_vectors: bool
    whole: bool
    unchecked_from: UUID | None
    checked: int
    mark: int | None
    next_mark: int | None


@dataclass(frozen=True)
class Generation:
    row: Row
    collection: Collection
    hasher: Hasher
    embedder: Embedder | None
    """None if this process cannot make its points: it lacks the model, or indexes by another scheme."""


class Generations:
    def __init__(self, db: Database, store: VectorStore, embedder: Embedder) -> None:
        self._db = db
        self._store = store
        self._own = embedder
        self._own_dimensions: int | None = None
        self._others: dict[str, Embedder | None] = {}
        self._loading = asyncio.Lock()
        self.all: list[Generation] = []
        """As last loaded: the live one, then any that is being built."""

    @property
    def live(self) -> Generation | None:
        return self.all[0] if self.all else None

    async def rows(self) -> list[Row]:
        return await self._db.records(
            Row, f"select {', '.join(Row._fields)} from memory.index_generations order by live desc"
        )

    async def load(self) -> list[Generation]:
        async with self._alone():
            self.all = [
                Generation(
                    row, await self._store.open(row.name, row.dimensions), _hasher(row.hash_key), await self._maker(row)
                )
                for row in await self.rows()
            ]
            await self._close_embedders(keep={generation.row.embedder for generation in self.all})
            return self.all

    async def adopt_configured(self) -> None:
        """Make sure that the newest generation is of this process's embedder."""
        rows = await self.rows()
        own = (self._own.identity, SCHEME, await self._dimensions())
        fits = [(row.embedder, row.scheme, row.dimensions) == own for row in rows]
        if fits == [True, False]:
            await self._db.execute("delete from memory.index_generations where not live")
        elif not any(fits):
            if rows:
                log.info("The embedder or the indexing scheme has changed: building a new index for %s", self._own.name)
            await self.begin(copies_vectors=True)

    async def begin(self, *, copies_vectors: bool) -> None:
        """Start a generation for this process's embedder, in place of any that is being built."""
        dimensions = await self._dimensions()
        async with self._db.transaction():
            await self._db.execute("lock table memory.index_generations in exclusive mode")
            await self._db.execute("select memory.require_whole()")
            await self._db.execute("delete from memory.index_generations where not live")
            rows = await self.rows()
            key = rows[0].hash_key if rows else secrets.token_bytes(32)
            await self._db.execute(
                """insert into memory.index_generations
                       (name, live, embedder, scheme, dimensions, model, hash_key, copies_vectors)
                   values (%s, %s, %s, %s, %s, %s, %s, %s)""",
                [
                    _prefix(key) + secrets.token_hex(4),
                    not rows,
                    self._own.identity,
                    SCHEME,
                    dimensions,
                    Jsonb(asdict(self._own.model)),
                    key,
                    copies_vectors,
                ],
            )

    async def switch_to(self, row: Row) -> None:
        async with self._db.transaction():
            await self._db.execute("lock table memory.index_generations in exclusive mode")
            if await self._db.row("select 1 from memory.index_generations where name = %s", [row.name]):
                await self._db.execute("delete from memory.index_generations where name <> %s", [row.name])
                await self._db.execute("update memory.index_generations set live = true")

    async def drop_replaced(self) -> None:
        async with self._alone():
            if rows := await self.rows():
                await self._store.keep_only([row.name for row in rows], _prefix(rows[0].hash_key))

    async def check_again(self) -> None:
        """Have every generation compared with Postgres from the start. One that is whole still serves."""
        await self._db.execute("update memory.index_generations set unchecked_from = default, checked = 0")

    async def record_gap(self, row: Row) -> None:
        await self._db.execute(
            "update memory.index_generations set whole = false, unchecked_from = default, checked = 0 where name = %s",
            [row.name],
        )

    async def record_checked(self, row: Row, count: int, unchecked_from: UUID | None) -> None:
        await self._db.execute(
            """update memory.index_generations set unchecked_from = %s, checked = checked + %s, whole = whole or %s
               where name = %s and unchecked_from = %s""",
            [unchecked_from, count, unchecked_from is None, row.name, row.unchecked_from],
        )

    async def mark(self, generation: Generation) -> None:
        """Make the collection durable, and note one new mark on both sides. A crash midway leaves them agreed.

        If they did not agree to begin with, one side was lost or restored, and a full comparison is ordered.
        """
        name, old, new = generation.row.name, await generation.collection.mark(), secrets.randbits(63)
        if not await self._db.row(
            "select 1 from memory.index_generations where name = %s and %s in (mark, next_mark)", [name, old]
        ):
            await self.record_gap(generation.row)
        noting = "update memory.index_generations set mark = %s, next_mark = %s where name = %s"
        await self._db.execute(noting, [old, new, name])
        await generation.collection.set_mark(new)
        await self._db.execute(noting, [new, None, name])

    async def close(self) -> None:
        await self._close_embedders(keep=set())

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        """With a limit on the wait, or callers would add up their time-outs behind a Qdrant that says nothing."""
        try:
            async with asyncio.timeout(QUEUE_SECONDS):
                await self._loading.acquire()
        except TimeoutError:
            raise StoreError("the vector index is slow to answer") from None
        try:
            yield
        finally:
            self._loading.release()

    async def _dimensions(self) -> int:
        self._own_dimensions = self._own_dimensions or len(await self._own.query("text"))
        return self._own_dimensions

    async def _maker(self, row: Row) -> Embedder | None:
        if row.scheme != SCHEME:
            return None
        if row.embedder == self._own.identity:
            return self._own if self._own_dimensions in (None, row.dimensions) else None
        if row.embedder not in self._others:
            self._others[row.embedder] = await asyncio.to_thread(_embedder_at_hand, row)
        return self._others[row.embedder]

    async def _close_embedders(self, keep: set[str]) -> None:
        for identity in self._others.keys() - keep:
            if embedder := self._others.pop(identity):
                await embedder.close()


def _embedder_at_hand(row: Row) -> Embedder | None:
    """A generation's embedder, if it is unchanged and needs no download."""
    model = Model(**row.model)
    try:
        embedder = load_embedder(model) if model.url or local_folder(model) else None
    except ModelError:
        return None
    return embedder if embedder and embedder.identity == row.embedder else None


def _prefix(key: bytes) -> str:
    """Installations that share a Qdrant server have different keys."""
    return f"memoranda_{_hasher(key).keyed('collections') % 2**48:012x}_"
