"""The sweeper: finishes owed work, builds and repairs generations, and says when the index may be searched."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from uuid import UUID

from memoranda_common.errors import ApiError
from memoranda_common.postgres import Database
from memoranda_common.workers import Worker
from memoranda_memory.index.failures import as_unavailable
from memoranda_memory.index.generations import Generation, Generations
from memoranda_memory.index.stores.store import VectorStore
from memoranda_memory.index.writer import Writer

RESTING_SECONDS = 3.0
HURRIED_SECONDS = 0.25
OWED_PER_STEP = 4000
CHECKED_PER_STEP = 500

log = logging.getLogger(__name__)


class Upkeep:
    """Every replica runs this. Shared work is done a step at a time by whichever of them holds the lock."""

    def __init__(self, db: Database, store: VectorStore, generations: Generations, writer: Writer) -> None:
        self._db = db
        self._store = store
        self._generations = generations
        self._writer = writer
        self._adopted = False
        self._restores = 0
        self._serving: str | None = None
        self._distrust_owed = not store.durable_writes
        self.worker = Worker("the vector index", self._step, HURRIED_SECONDS)
        self.behind = True
        """Some acknowledged write may be missing. Everything owed will be written before searches resume."""
        self.searchable = asyncio.Event()
        self.problem = "the vector index is starting"
        self._refusing_since = time.monotonic()

    def fell_behind(self, problem: str) -> None:
        self.behind = True
        self._refuse_searches(problem)

    def _refuse_searches(self, problem: str) -> None:
        self.problem = problem
        if self.searchable.is_set():
            self.searchable.clear()
            self._refusing_since = time.monotonic()
            self.worker.wake()

    async def await_searchable(self, seconds: float) -> bool:
        """Wait out an interruption of up to `seconds`. In a longer one, callers get their answer at once."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._refusing_since + seconds - time.monotonic()):
                await self.searchable.wait()
        return self.searchable.is_set()

    async def reconcile(self) -> None:
        await self._generations.check_again()
        self._adopted = False
        self._restores += 1
        self.fell_behind("the vector index is being checked against the database")

    async def finish(self) -> None:
        """Leave nothing owed that is known to be written, so that the next start has nothing to redo."""
        async with self._lock() as held:
            if held and self.searchable.is_set() and await self._agreed(await self._generations.load()):
                await self._sweep(grace=0)

    async def _step(self) -> bool:
        self.worker.seconds = HURRIED_SECONDS
        try:
            with as_unavailable():
                await self._db.execute("select memory.require_whole()")
                await self._generations.load()
                await self._catch_up()
                async with self._lock() as held:
                    more = held and await self._lead()
                await self._judge()
                await self._writer.recheck()
        except ApiError as error:
            if not self.searchable.is_set():
                self.problem = error.detail
            raise
        if self.searchable.is_set():
            self.worker.seconds = RESTING_SECONDS
        return more

    @asynccontextmanager
    async def _lock(self) -> AsyncIterator[bool]:
        """The lock has a connection to itself, so each statement under it commits at once."""
        async with self._db.connection() as connection, connection.transaction():
            cursor = await connection.execute("select pg_try_advisory_xact_lock(hashtext('memoranda index'))")
            yield await cursor.fetchone() == (True,)

    async def _judge(self) -> None:
        restores = self._restores  # one that is announced meanwhile voids what was read before it
        live = (await self._generations.load())[:1]
        if live and not await self._agreed(live):
            live = (await self._generations.load())[:1]  # another replica may have moved the mark just then
        if not live or not live[0].row.whole or not live[0].embedder or not await self._agreed(live):
            self._refuse_searches("the vector index is being rebuilt from the database")
            return
        if live[0].row.name != self._serving:  # writes that are still owed went to its predecessor
            self._serving = live[0].row.name
            self.fell_behind("the vector index is catching up")
        await self._catch_up()
        if not self.behind and restores == self._restores:
            self.searchable.set()

    async def _catch_up(self) -> None:
        if not self.behind or not self._generations.all:
            return
        self.behind = False
        try:
            after, last = 0, await self._db.value("select max(seq) from memory.index_owed")
            while owed := await self._db.rows(
                "select seq, memory_id from memory.index_owed where seq > %s and seq <= %s order by seq limit %s",
                [after, last, OWED_PER_STEP],
            ):
                ids = [memory for _, memory in owed]
                await self._writer.match(ids, rewrite=self._distrust_owed, reembed=self._distrust_owed)
                after = owed[-1][0]
        except BaseException:
            self.behind = True
            raise
        self._distrust_owed = False

    async def _lead(self) -> bool:
        generations = await self._generations.load()
        for generation in generations:
            if not await self._agreed([generation]):
                if generation.row.mark is not None:
                    log.warning("The vector index does not match the database, and is being repaired")
                    self._adopted = False
                if generation.row.live:
                    self.fell_behind("the vector index is being rebuilt from the database")
                await self._generations.mark(generation)
        if not self._adopted or not generations:
            await self._generations.adopt_configured()
            self._adopted = True
            return True
        generations = await self._generations.load()
        await self._generations.drop_replaced()
        if not generations[-1].embedder:
            return False  # left to the replica that asked for it
        more = await self._sweep(self._store.grace)
        for generation in generations:
            if generation.embedder and generation.row.unchecked_from:
                await self._check_page(generation, generation.row.unchecked_from)
                return True
        if generations[-1].row.whole and not generations[-1].row.live:
            await self._generations.switch_to(generations[-1].row)
            log.info("Searches now use the new vector index")
            return True
        return more

    async def _agreed(self, generations: list[Generation]) -> bool:
        for generation in generations:
            mark = await generation.collection.mark()
            if mark is None or mark not in (generation.row.mark, generation.row.next_mark):
                return False
        return True

    async def _sweep(self, grace: float) -> bool:
        """Clear owed rows once their writers have had their chance, and the index durably agrees with Postgres."""
        owed = await self._db.rows(
            """select seq, memory_id from memory.index_owed
               where owed_at < clock_timestamp() - make_interval(secs => %s) order by seq limit %s""",
            [grace, OWED_PER_STEP],
        )
        if not owed:
            return False
        generations = await self._generations.load()  # after the rows were read: a later one checks them itself
        await self._writer.match([memory for _, memory in owed])
        for generation in generations:
            if not generation.embedder:
                await self._generations.record_gap(generation.row)
            await self._generations.mark(generation)
        await self._db.execute("delete from memory.index_owed where seq = any(%s)", [[seq for seq, _ in owed]])
        return len(owed) == OWED_PER_STEP

    async def _check_page(self, generation: Generation, start: UUID) -> None:
        """Compare the next range of ids, as either side knows them."""
        stored = await self._db.column(
            "select id from memory.memories where id >= %s and state = 'active' order by id limit %s",
            [start, CHECKED_PER_STEP + 1],
        )
        points = await generation.collection.scan(start, CHECKED_PER_STEP + 1)
        end = min([*stored[CHECKED_PER_STEP:], *(point.id for point in points[CHECKED_PER_STEP:])], default=None)
        stored = [memory for memory in stored if end is None or memory < end]
        await self._writer.match(stored + [point.memory for point in points if end is None or point.id < end])
        await self._generations.mark(generation)
        await self._generations.record_checked(generation.row, len(stored), end)
