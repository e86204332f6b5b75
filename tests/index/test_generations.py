"""Another embedder, a rebuild, a lost index and restores."""

import asyncio
import shutil

import pytest

from memoranda_common.errors import ApiError
from memoranda_memory.index import generations, search_index
from memoranda_memory.index.stores.edge_optimizer import copy_shard
from memoranda_memory.index.upkeep import Upkeep
from tests.index.installation import LONG, holding, ids, search, swept, until

pytestmark = pytest.mark.anyio

APPLES = [f"apple number{number}" for number in range(20)]


@pytest.fixture
def building(monkeypatch):
    """Clear it to hold a build or a comparison still."""
    allowed, check_page = asyncio.Event(), Upkeep._check_page
    allowed.set()

    async def held_back(*arguments):
        await (check_page(*arguments) if allowed.is_set() else asyncio.sleep(0.01))

    monkeypatch.setattr(Upkeep, "_check_page", held_back)
    return allowed


@pytest.fixture
async def apples(site):
    async with site.index() as index:
        memories = await site.add(*APPLES, LONG + "apple")
        await index.publish(memories)
        await swept(index)
    return memories


async def switched(site, old):
    async def done():
        return old not in await site.generations()

    await until(done)


@pytest.mark.parametrize("model", ["second-32", "second-48"])
async def test_another_model_is_built_beside_the_old_one(either_store, site, apples, building, monkeypatch, model):
    monkeypatch.setenv("MEMORANDA_EMBEDDER", model)
    building.clear()
    async with site.index() as index:
        old, _ = await site.generations()
        added = await site.add("apple pie")
        await index.publish(added)
        await site.delete(apples.pop(1))
        await swept(index)
        assert index.embedder.name == "first-32"
        assert await holding(index, "apple") == set(ids(apples + added))
        assert await index.count(ids(added)) == 2

        building.set()
        await switched(site, old)

        assert await index.count(ids(added)) == 1
        assert index.embedder.name == model
        assert await holding(index, "apple") == set(ids(apples + added))
        assert (await search(index, APPLES[0])).dense[0].score == pytest.approx(1)


async def test_going_back_to_the_first_model_calls_the_build_off(site, apples, building, monkeypatch):
    before = await site.generations()
    building.clear()
    for model, count in (("second-48", 2), ("first-32", 1)):
        monkeypatch.setenv("MEMORANDA_EMBEDDER", model)
        async with site.index():
            assert len(await site.generations()) == count
    assert await site.generations() == before


async def test_a_replica_with_the_old_settings_follows_the_switch(qdrant, site, apples, monkeypatch):
    (old,) = await site.generations()
    async with site.index() as earlier:
        monkeypatch.setenv("MEMORANDA_EMBEDDER", "second-48")
        async with site.index():
            await switched(site, old)

            async def followed():
                return await holding(earlier, "apple") == set(ids(apples)) and earlier.embedder.name == "second-48"

            await until(followed)


async def test_a_new_scheme_is_refused_until_built_and_copies_the_vectors(
    site, apples, building, endpoint, monkeypatch
):
    monkeypatch.setattr(generations, "SCHEME", generations.SCHEME + 1)
    monkeypatch.setattr(search_index, "START_WAITS_SECONDS", 0)
    building.clear()
    async with site.index() as index:
        searching = asyncio.create_task(holding(index, "apple"))
        await asyncio.sleep(0.3)
        assert not searching.done()
        building.set()
        assert await searching == set(ids(apples))
    assert endpoint.texts.count(APPLES[0]) == 1


async def test_a_lost_index_is_refused_until_it_is_whole_again(site, apples, building, tmp_path, monkeypatch):
    shutil.rmtree(tmp_path / "index")
    monkeypatch.setattr(search_index, "START_WAITS_SECONDS", 0)
    building.clear()
    async with site.index() as index:

        async def refused_as_rebuilding():
            with monkeypatch.context() as hurried, pytest.raises(ApiError) as refusal:
                hurried.setattr(search_index, "SEARCH_WAITS_SECONDS", 0)
                await holding(index, "apple")
            return "being rebuilt" in refusal.value.detail

        await until(refused_as_rebuilding)
        building.set()
        assert await holding(index, "apple") == set(ids(apples))


async def test_a_collection_lost_under_a_running_service(qdrant, site, apples):
    async with site.index() as index:
        qdrant.wipe()
        assert await holding(index, "apple") == set(ids(apples))


async def test_an_index_restored_to_an_older_state(site, apples, tmp_path):
    await copy_shard(tmp_path / "index", tmp_path / "older")
    changed, erased = apples.pop(0), apples.pop()
    async with site.index() as index:
        await site.change(changed, content="pear")
        await site.delete(erased)
        apples += await site.add("apple pie")
        await swept(index)
    shutil.rmtree(tmp_path / "index")
    (tmp_path / "older").rename(tmp_path / "index")

    async with site.index() as index:
        assert (await holding(index, "apple"), await holding(index, "pear")) == (set(ids(apples)), {changed.id})
        assert await index.count([erased.id]) == 0


@pytest.mark.parametrize("rebuilt", [False, True], ids=["same generation", "later generation"])
async def test_postgres_restored_under_a_running_service(either_store, site, apples, rebuilt):
    await site.back_up()
    async with site.index() as index:
        await site.change(apples[0], content="pear")
        await site.delete(apples[1])
        later = await site.add(LONG + "apple")
        await swept(index)
        if rebuilt:
            [_ async for _ in index.rebuild(reembed=False)]

        await site.restore()
        await index.reconcile()

        assert await holding(index, "apple") == set(ids(apples))
        assert await index.count(ids(later)) == 0


async def test_a_verdict_that_a_restore_overtook_does_not_resume_searches(site, apples):
    await site.back_up()
    async with site.index() as index:
        await site.delete(apples[0])
        await swept(index)
        upkeep, resumed = index._upkeep, asyncio.Future()
        judge, catch_up = upkeep._judge, upkeep._catch_up

        async def catch_up_after_a_restore():
            upkeep._catch_up = catch_up
            await site.restore()
            await upkeep.reconcile()
            await catch_up()

        async def judge_overtaken():
            upkeep._judge, upkeep._catch_up = judge, catch_up_after_a_restore
            await judge()
            resumed.set_result(upkeep.searchable.is_set())

        upkeep._judge = judge_overtaken
        assert not await resumed
        assert await holding(index, "apple") == set(ids(apples))


async def test_a_restart_of_postgres_does_not_stop_searches(site, apples, building):
    async with site.index() as index:
        building.clear()
        await index.reconcile()
        assert await holding(index, "apple") == set(ids(apples))


@pytest.mark.parametrize("reembed", [False, True])
async def test_a_rebuild_changes_no_result_and_leaves_no_erased_byte(site, apples, endpoint, tmp_path, reembed):
    def files_holding(needle):
        return [file for file in (tmp_path / "index").rglob("*") if file.is_file() and needle in head_of(file)]

    async with site.index() as index:
        (erased,) = await site.add("a private matter of many different words")
        await swept(index)
        vector = (await index.embedder.documents([erased.content]))[0].tobytes()
        await site.delete(erased)
        await swept(index)
        assert files_holding(vector)
        before = await search(index, APPLES[3])

        progress = [step async for step in index.rebuild(reembed=reembed)]

        assert not files_holding(vector) + files_holding(erased.id.bytes) + files_holding(erased.id.bytes[::-1])
        assert await search(index, APPLES[3]) == before
    assert progress == sorted(progress)
    assert (progress[0], progress[-1]) == ((0, len(apples)), (len(apples), len(apples)))
    assert endpoint.texts.count(APPLES[0]) == 1 + reembed


async def test_installations_that_share_a_server_keep_their_collections(qdrant, site, apples):
    qdrant.local.create_collection("memoranda_0123456789ab_01234567")
    async with site.index() as index:
        [_ async for _ in index.rebuild(reembed=False)]
    names = {collection.name for collection in qdrant.local.get_collections().collections}
    assert names == {"memoranda_0123456789ab_01234567", *await site.generations()}


def head_of(file):
    """Edge's files are 32 MB pages, filled from the start."""
    with file.open("rb") as opened:
        return opened.read(1 << 20)
