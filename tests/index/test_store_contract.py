"""What both vector stores promise. Set MEMORANDA_TEST_QDRANT_URL to hold a Qdrant server to it as well."""

import os
from uuid import UUID, uuid4

import pytest

from memoranda_memory.index.documents import Range
from memoranda_memory.index.stores import store as shared
from memoranda_memory.index.stores.edge import EdgeStore
from memoranda_memory.index.stores.server import ServerStore
from tests.index.points import ADA, BEN, BETWEEN, DIMENSIONS, EAST, NORTH, TEAM, memories, point, search, seen_by, terms

SERVER_URL = os.environ.get("MEMORANDA_TEST_QDRANT_URL")

pytestmark = pytest.mark.anyio


@pytest.fixture
def prefix():
    return f"memoranda_test_{uuid4().hex[:8]}_"


@pytest.fixture(params=["edge", "client", *(["server"] if SERVER_URL else [])])
async def store(request, tmp_path, prefix):
    if request.param == "edge":
        opened = EdgeStore(tmp_path / "index")
    elif request.param == "client":
        qdrant = request.getfixturevalue("qdrant")
        opened = ServerStore.connect(qdrant.url, None, qdrant.port)
    else:
        opened = ServerStore.connect(SERVER_URL, os.environ.get("MEMORANDA_TEST_QDRANT_API_KEY"), 6334)
    yield opened
    await opened.keep_only([], prefix)
    await opened.close()


@pytest.fixture
async def collection(store, prefix):
    return await store.open(prefix + "a", DIMENSIONS)


async def test_both_sides_come_best_first_with_their_features(collection):
    near, middling, far = point(EAST, [1, 2], features=b"\0near"), point(BETWEEN, [1]), point(NORTH, [9])
    await collection.write([far, middling, near])

    hits = await search(collection, seen_by(ADA), EAST, terms(1, 2))

    assert memories(hits.dense) == [near.id, middling.id, far.id]
    assert [hit.score for hit in hits.dense] == pytest.approx([1, 0.6, 0])
    assert memories(hits.lexical) == [near.id, middling.id]
    assert hits.lexical[0].features == b"\0near"


async def test_a_query_with_no_terms_and_a_caller_with_no_points(collection):
    await collection.write([point(), point(words=[1])])
    assert (await search(collection, seen_by(ADA), EAST, terms())).lexical == []
    assert await search(collection, seen_by(BEN), EAST, terms(1)) == ([], [])


async def test_a_caller_gets_its_audiences_and_no_other(collection):
    own, shared_one, other = (point(words=[1], audience=audience) for audience in (ADA, TEAM, BEN))
    await collection.write([own, shared_one, other])

    sides = [*await search(collection, seen_by(ADA, TEAM), EAST, terms(1)), await collection.find(seen_by(ADA, TEAM))]

    assert [memories(side) for side in sides] == [sorted([own.id, shared_one.id])] * 3


async def test_conditions_apply_before_the_cut(collection):
    instant = 1.8e15
    wanted = point(NORTH, [1], labels=[-5, 2**62 + 1], time=instant)
    await collection.write(
        [
            wanted,
            point(EAST, [1, 2], labels=[-5, 2**62], time=instant),
            point(EAST, [1, 2], labels=[-5, 2**62 + 1], time=instant - 1),
            point(EAST, [1, 2], labels=[-5, 2**62 + 1], time=instant + 1),
        ]
    )
    only = seen_by(ADA, labels=[[-5, 6], [2**62 + 1]], ranges=[Range("time", gte=instant, lt=instant + 1)], limit=1)

    sides = [*await search(collection, only, EAST, terms(1, 2)), await collection.find(only)]

    assert [memories(side) for side in sides] == [[wanted.id]] * 3


@pytest.mark.parametrize("corpus_limit", [shared.IDF_CORPUS_LIMIT, 50], ids=["whole", "sampled"])
async def test_idf_comes_from_the_callers_own_points(collection, monkeypatch, corpus_limit):
    monkeypatch.setattr(shared, "IDF_CORPUS_LIMIT", corpus_limit)
    rare = point(words=[2])
    await collection.write([rare, *(point(words=[1], memory=UUID(int=number)) for number in range(1, 100))])
    before = await search(collection, seen_by(ADA), EAST, terms(1, 2))

    await collection.write([point(words=[2], audience=BEN) for _ in range(200)])

    assert before.lexical[0].memory == rare.id
    assert before.lexical[0].score > 10 * before.lexical[1].score
    assert await search(collection, seen_by(ADA), EAST, terms(1, 2)) == before


async def test_a_cut_through_equal_scores_is_repeatable(collection):
    await collection.write([point(words=[1]) for _ in range(60)])
    results = [await search(collection, seen_by(ADA, limit=10), EAST, terms(1)) for _ in range(10)]
    assert results == [results[0]] * 10


async def test_a_memory_in_several_parts_is_one_hit_and_is_read_whole(collection):
    memory = uuid4()
    parts = [point(dense, memory=memory, part=part, parts=3) for part, dense in enumerate([NORTH, NORTH, EAST])]
    await collection.write([*parts, point(audience=BEN)])

    hits = await search(collection, seen_by(ADA), EAST, terms())
    held = await collection.read([memory, uuid4()], vectors=True)

    assert [(hit.memory, hit.score) for hit in hits.dense] == [(memory, 1)]
    assert {(one.id, tuple(one.dense)) for one in held} == {(part.id, tuple(part.dense)) for part in parts}
    assert {(one.memory, one.stamp, one.parts, one.digest) for one in held} == {(memory, -(2**63) + 1, 3, 2**63 - 1)}


async def test_a_write_replaces_and_removes(collection):
    kept, removed = point(words=[1], features=b"old"), point(words=[1])
    await collection.write([kept, removed])
    await search(collection, seen_by(ADA), EAST, terms(1))

    await collection.write([point(words=[2], memory=kept.id, features=b"new")], [removed.id, uuid4()])

    assert await search(collection, seen_by(ADA), EAST, terms(1)) == ([(kept.id, b"new", 1)], [])
    assert await collection.read([removed.id]) == []


async def test_a_scan_goes_in_the_order_of_ids_and_skips_the_mark(collection):
    points = [point() for _ in range(20)]
    await collection.write(points)
    await collection.set_mark(1)
    ids = sorted(one.id for one in points)

    assert [one.id for one in await collection.scan(UUID(int=0), 20)] == ids
    assert [one.id for one in await collection.scan(ids[5], 3)] == ids[5:8]


async def test_a_dropped_collection_comes_back_empty_and_unmarked(store, prefix):
    for name in "ab":
        collection = await store.open(prefix + name, DIMENSIONS)
        await collection.write([point()])
        await collection.set_mark(2**62 + 1)

    await store.keep_only([prefix + "b"], prefix)

    dropped, kept = await store.open(prefix + "a", DIMENSIONS), await store.open(prefix + "b", DIMENSIONS)
    assert (await dropped.mark(), await dropped.find(seen_by(ADA))) == (None, [])
    assert (await kept.mark(), len(await kept.find(seen_by(ADA)))) == (2**62 + 1, 1)
