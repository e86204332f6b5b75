"""What only the embedded store has to deal with: its files, its crashes and its optimiser."""

import asyncio
import shutil
import subprocess
import sys
from contextlib import suppress
from uuid import UUID

import numpy as np
import psutil
import pytest

from memoranda_memory.index.stores import edge, edge_shard
from memoranda_memory.index.stores import store as shared
from memoranda_memory.index.stores.edge import EdgeStore
from memoranda_memory.index.stores.store import StoreError
from tests.index.points import ADA, BEN, DIMENSIONS, EAST, TEAM, memories, point, search, seen_by, terms

pytestmark = pytest.mark.anyio

DIES_BEFORE_FLUSHING = """
import asyncio, os, pathlib, sys, uuid
from memoranda_memory.index.stores.edge import EdgeStore
from tests.index.points import *

async def main():
    collection = await EdgeStore(pathlib.Path(sys.argv[1])).open("a", DIMENSIONS)
    await collection.write([point(EAST, [1], memory=uuid.UUID(int=number)) for number in range(1, 11)])
    await collection.set_mark(7)
    await collection.write([point(NORTH, [2], memory=uuid.UUID(int=number)) for number in range(6, 500)])
    os._exit(0)

asyncio.run(main())
"""


@pytest.fixture
async def store(tmp_path):
    opened = EdgeStore(tmp_path / "index")
    yield opened
    await opened.close()


async def test_a_second_process_is_told_to_use_a_server(store, tmp_path):
    with pytest.raises(StoreError, match="MEMORANDA_QDRANT_URL"):
        EdgeStore(tmp_path / "index")


async def test_a_crash_keeps_what_was_marked_and_the_rest_can_be_written_again(tmp_path):
    subprocess.run([sys.executable, "-c", DIES_BEFORE_FLUSHING, tmp_path / "index"], check=True)
    store = EdgeStore(tmp_path / "index")
    collection = await store.open("a", DIMENSIONS)

    await collection.write([point(EAST, [3], memory=UUID(int=number)) for number in range(6, 20)])

    assert await collection.mark() == 7
    for word, numbers in ((1, range(1, 6)), (2, []), (3, range(6, 20))):
        hits = await search(collection, seen_by(ADA), EAST, terms(word))
        assert [memory.int for memory in memories(hits.lexical)] == list(numbers)
    assert [hit.score for hit in hits.dense] == [1] * 19
    await store.close()


async def test_a_folder_removed_while_it_is_open_comes_back_unmarked(store, tmp_path):
    await (await store.open("a", DIMENSIONS)).set_mark(1)
    shutil.rmtree(tmp_path / "index")
    assert await (await store.open("a", DIMENSIONS)).mark() is None


async def test_damaged_files_come_back_unmarked(tmp_path):
    store = EdgeStore(tmp_path / "index")
    await (await store.open("a", DIMENSIONS)).set_mark(1)
    await store.close()
    for file in tmp_path.rglob("segment.json"):
        file.write_text("{")

    store = EdgeStore(tmp_path / "index")
    assert await (await store.open("a", DIMENSIONS)).mark() is None
    await store.close()


@pytest.fixture
def low_thresholds(monkeypatch):
    monkeypatch.setattr(shared, "SCAN_BELOW_KB", 10)
    monkeypatch.setattr(edge_shard, "INDEX_ABOVE_KB", 10)
    monkeypatch.setattr(edge, "OPTIMIZE_ABOVE_POINTS", 100)
    monkeypatch.setattr(edge, "OPTIMIZE_AFTER_CHANGES", 100)


async def test_dropping_a_collection_ends_its_optimiser(store, tmp_path, low_thresholds):
    def works_here(process):
        with suppress(psutil.NoSuchProcess):
            return str(tmp_path) in " ".join(process.cmdline())

    def optimisers():
        return list(filter(works_here, psutil.Process().children()))

    collection = await store.open("a", DIMENSIONS)
    await collection.write([point() for _ in range(1000)])
    maintenance = asyncio.create_task(collection.maintain())
    while not optimisers():
        await asyncio.sleep(0.005)

    await store.keep_only([], "")

    assert (optimisers(), list((tmp_path / "index").iterdir())) == ([], [])
    await maintenance


async def test_optimising_keeps_the_writes_made_meanwhile_and_reaches_every_audience(store, tmp_path, low_thresholds):
    vectors = np.random.default_rng(0).normal(size=(2100, 16))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).tolist()
    audiences = [ADA] * 1000 + [TEAM] * 600 + [BEN] * 20
    points = [point(vector, [1], audience=audience) for vector, audience in zip(vectors, audiences, strict=False)]
    collection = await store.open("a", 16)
    await collection.write(points)
    await collection.set_mark(0)
    (before,) = (tmp_path / "index").glob("a/*/")

    maintenance = asyncio.create_task(collection.maintain())
    removed = []
    while not maintenance.done():
        if len(removed) < 400:
            removed.append(points.pop(0).id)
            points.append(point(vectors.pop(), [1]))
            await collection.write(points[-1:], removed[-1:])
        await collection.set_mark(len(removed))
        await asyncio.sleep(0.02)
    await maintenance

    (after,) = (tmp_path / "index").glob("a/*/")
    assert after != before
    assert list(after.rglob("graph.bin"))
    assert await collection.mark() == len(removed)
    assert {held.id for held in await collection.scan(UUID(int=0), 5000)} == {one.id for one in points}
    for wanted in points[::10]:
        hits = await search(collection, seen_by(ADA, TEAM, BEN, limit=10), wanted.dense, terms(1))
        assert (hits.dense[0].memory, hits.dense[0].score) == (wanted.id, pytest.approx(1, abs=1e-5))
