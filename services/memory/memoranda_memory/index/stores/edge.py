"""The embedded store: one Qdrant Edge shard for each collection, in a folder of its own."""

import asyncio
import fcntl
import logging
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from uuid import UUID, uuid4

from memoranda_memory.index.documents import Hit
from memoranda_memory.index.stores import edge_optimizer
from memoranda_memory.index.stores.edge_shard import Shard
from memoranda_memory.index.stores.store import Held, Point, Selection, StoreError, Terms

POINTS_PER_STEP = 16
"""Edge holds the GIL while it works, so long jobs yield to other requests after this many points."""
READS_PER_STEP = 128
OPTIMIZE_ABOVE_POINTS = 8000
OPTIMIZE_AFTER_CHANGES = 2500
OPTIMIZE_AFTER_SHARE = 0.02
PAUSE_IN_WRITES_SECONDS = 2
REST_PER_SECOND_OF_WORK = 4
COPIED_PER_FLUSH = 4000

log = logging.getLogger(__name__)


class EdgeCollection:
    """`folder/current` names the shard in use. Any other shard there is unfinished or replaced."""

    def __init__(self, folder: Path, dimensions: int) -> None:
        self._folder = folder
        self._dimensions = dimensions
        self._flushing = asyncio.Lock()
        self._touched: set[UUID] | None = None
        self._optimizing: asyncio.Task[None] | None = None
        try:
            self._shard = Shard.load(folder / (folder / "current").read_text(), dimensions)
        except (OSError, StoreError) as error:
            if folder.exists():
                log.warning("The vector index cannot be read, and will be built again: %s", error)
            self._adopt(Shard.create(folder / uuid4().hex, dimensions))
        for other in folder.iterdir():
            if other.is_dir() and other != self._shard.path:
                shutil.rmtree(other)
        self._changes = self._shard.outside_graphs()
        self._written_at = self._rested_at = 0.0

    @property
    def lost(self) -> bool:
        return not self._shard.path.exists()

    async def write(self, points: Sequence[Point], remove: Sequence[UUID] = ()) -> None:
        for start in range(0, max(len(points), len(remove)), POINTS_PER_STEP):
            if start:
                await asyncio.sleep(0)
            added, removed = points[start : start + POINTS_PER_STEP], remove[start : start + POINTS_PER_STEP]
            if self._touched is not None:
                self._touched.update(removed, (point.id for point in added))
            self._shard.write(added, removed)
            self._changes += len(added) + len(removed)
            self._written_at = time.monotonic()

    async def read(self, memories: Sequence[UUID], *, vectors: bool = False) -> list[Held]:
        found: list[Held] = []
        for start in range(0, len(memories), READS_PER_STEP):
            if start:
                await asyncio.sleep(0)
            found += self._shard.read(memories[start : start + READS_PER_STEP], vectors)
        return found

    async def scan(self, start: UUID, limit: int) -> list[Held]:
        return self._shard.scan(start, limit)

    async def similar(self, selection: Selection, dense: list[float]) -> list[Hit]:
        return self._shard.similar(selection, dense)

    async def matching(self, selection: Selection, terms: Terms) -> list[Hit]:
        return self._shard.matching(selection, terms)

    async def find(self, selection: Selection) -> list[Hit]:
        return self._shard.find(selection)

    async def mark(self) -> int | None:
        return self._shard.mark()

    async def set_mark(self, mark: int) -> None:
        async with self._flushing:
            self._shard.set_mark(mark)

    async def maintain(self) -> None:
        if self._worth_optimizing():
            self._optimizing = asyncio.create_task(self._optimize())
            await asyncio.wait([self._optimizing])
            if not self._optimizing.cancelled():
                self._optimizing.result()

    async def _optimize(self) -> None:
        """Optimise a copy in a child process, bring it up to date, and swap it in."""
        started = time.monotonic()
        copy = self._folder / uuid4().hex
        try:
            async with self._flushing:  # between two flushes the files are a state that Edge can load
                self._shard.flush()
                self._touched, self._changes = set(), 0
                await edge_optimizer.copy_shard(self._shard.path, copy)
            await edge_optimizer.optimize(copy)
            await self._swap(Shard.load(copy, self._dimensions), self._touched)
        finally:
            self._touched = None
            self._rested_at = time.monotonic() + REST_PER_SECOND_OF_WORK * (time.monotonic() - started)
            if self._shard.path != copy:
                await asyncio.to_thread(shutil.rmtree, copy, ignore_errors=True)

    def _worth_optimizing(self) -> bool:
        """Each run rewrites the whole shard, so under steady writes it takes only a share of the time."""
        now = time.monotonic()
        if self._changes < OPTIMIZE_AFTER_CHANGES or now < min(
            self._rested_at, self._written_at + PAUSE_IN_WRITES_SECONDS
        ):
            return False
        return OPTIMIZE_ABOVE_POINTS <= self._shard.points() <= self._changes / OPTIMIZE_AFTER_SHARE

    async def _swap(self, optimized: Shard, touched: set[UUID]) -> None:
        replaced = self._shard
        unflushed = 0
        try:
            while touched:
                if unflushed > COPIED_PER_FLUSH:
                    optimized.flush()
                    unflushed = 0
                await asyncio.sleep(0)
                # Taking a share keeps this ahead of any writer, so that it ends.
                step = min(len(touched), max(4 * POINTS_PER_STEP, len(touched) // 100))
                optimized.copy_from(replaced, [touched.pop() for _ in range(step)])
                unflushed += step
            if (mark := replaced.mark()) is not None:
                optimized.set_mark(mark)
            if optimized.points() != replaced.points():
                raise StoreError("the optimised copy of the index differs from the original, and was discarded")
            self._adopt(optimized)
            await asyncio.sleep(0.1)  # loading and closing each take a while: let waiting requests in between
        finally:
            (replaced if self._shard is optimized else optimized).close()
        await asyncio.to_thread(shutil.rmtree, replaced.path)

    def _adopt(self, shard: Shard) -> None:
        pointer = self._folder / "current.new"
        pointer.write_text(shard.path.name)
        pointer.replace(self._folder / "current")
        self._shard = shard

    async def close(self) -> None:
        """The optimiser is stopped first, so that its copy cannot outlive a collection that is being dropped."""
        if self._optimizing and self._optimizing.cancel():
            await asyncio.wait([self._optimizing])
        self._shard.close()


class EdgeStore:
    grace = 1.0
    durable_writes = False

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._collections: dict[str, EdgeCollection] = {}
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = folder.with_suffix(".lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise StoreError(
                f"Another memory service is using {folder}. Replicas share a Qdrant server: set MEMORANDA_QDRANT_URL."
            ) from None

    async def open(self, name: str, dimensions: int) -> EdgeCollection:
        if name in self._collections and self._collections[name].lost:
            await self._collections.pop(name).close()
        if name not in self._collections:
            self._collections[name] = EdgeCollection(self._folder / name, dimensions)
        return self._collections[name]

    async def keep_only(self, names: Sequence[str], prefix: str) -> None:
        """No other installation shares the folder, so whatever else is in it goes."""
        for name in self._collections.keys() - names:
            await self._collections.pop(name).close()
        for folder in list(self._folder.glob("*")):
            if folder.is_dir() and folder.name not in names:
                await asyncio.to_thread(shutil.rmtree, folder)

    async def close(self) -> None:
        while self._collections:
            await self._collections.popitem()[1].close()
        self._lock.close()
