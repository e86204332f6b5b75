"""The index follows Postgres, whatever is late, left out or down."""

import asyncio
import random
from uuid import UUID

import pytest

from memoranda_common.errors import ApiError
from memoranda_memory.index import search_index, writer
from tests.index.installation import LONG, holding, ids, search, swept, until

pytestmark = pytest.mark.anyio


async def test_each_change_shows_at_once_and_only_new_text_is_embedded(either_store, site, endpoint):
    async with site.index() as index:
        (memory,) = await site.add(LONG + "The spare key is under the pot.")
        await index.publish([memory], index.embed_ahead([memory]))
        assert await holding(index, "spare") == {memory.id}
        assert await index.count([memory.id]) > 1

        memory = await site.change(memory, content="The key is in the drawer.")
        await index.publish([memory])
        assert (await holding(index, "spare"), await holding(index, "drawer")) == (set(), {memory.id})
        assert await index.count([memory.id]) == 1

        wider = UUID(int=2)
        await site.change(memory, audience=wider)
        assert await index.refresh([memory.id])
        assert (await holding(index, "drawer"), await holding(index, "drawer", wider)) == (set(), {memory.id})
        await swept(index)
        assert endpoint.texts.count(memory.content) == 1

        await index.publish([await site.change(memory, state="quarantined")])
        assert await index.count([memory.id]) == 0


async def test_the_sweeper_does_what_a_writer_left_undone(either_store, site):
    async with site.index() as index:
        changed, deleted = await site.add("apple", LONG)
        await swept(index)
        assert await holding(index, "apple") == {changed.id}

        await site.change(changed, content="pear")
        await site.delete(deleted)
        await swept(index)

        assert await holding(index, "pear") == {changed.id}
        assert await index.count([deleted.id]) == 0


async def test_what_was_owed_at_a_crash_is_found_by_the_first_search(either_store, site):
    async with site.index():
        pass
    memories = await site.add("apple one", "apple two")
    async with site.index() as index:
        assert await holding(index, "apple") == set(ids(memories))


async def test_a_late_write_from_another_replica_is_undone(qdrant, site):
    async with site.index() as slow, site.index() as quick:
        deleted, changed = await site.add("apple", "apple")
        await site.delete(deleted)
        await quick.publish([await site.change(changed, content="pear")])
        await swept(quick)

        await slow.publish([deleted, changed])

        async def undone():
            return await holding(quick, "pear") == {changed.id} and not await quick.count([deleted.id])

        await until(undone)


async def test_a_delete_waits_for_the_write_that_it_overtook(site):
    async with site.index() as index:
        (memory,) = await site.add("apple")
        publishing = asyncio.create_task(index.publish([memory], asyncio.create_task(asyncio.sleep(0.2, {}))))
        await site.delete(memory)

        assert await index.refresh([memory.id])
        await publishing

        assert await index.count([memory.id]) == 0


@pytest.mark.parametrize("seed", range(2))
async def test_replicas_end_up_agreeing_with_postgres_in_any_order(qdrant, site, seed):
    rng = random.Random(seed)
    async with site.index() as one, site.index() as other:
        memories, notices, expected = await site.add(*["word0"] * 6), [], {}
        for step in range(30):
            memory = rng.choice(memories)
            if len(memories) > 3 and rng.random() < 0.1:
                memories.remove(memory)
                await site.delete(memory)
                expected.pop(memory.id, None)
                notices.append(rng.choice([one, other]).refresh([memory.id]))
            else:
                expected[memory.id] = f"word{step}"
                changed = await site.change(memory, content=rng.choice(["", LONG]) + expected[memory.id])
                notices.append(rng.choice([one, other]).publish([changed]))
        await swept(one)
        rng.shuffle(notices)
        await asyncio.gather(*notices)

        async def agreed():
            everything = {hit.memory for hit in (await search(one, "anything")).dense}
            words = [memory in await holding(one, word) for memory, word in expected.items()]
            return everything == set(ids(memories)) and all(words)

        await until(agreed)


async def test_with_qdrant_down_writes_are_kept_and_searches_refused(qdrant, site, monkeypatch):
    async with site.index() as index:
        (deleted,) = await site.add("apple")
        await index.publish([deleted])
        qdrant.stop()

        (added,) = await site.add("apple")
        await index.publish([added], index.embed_ahead([added]))
        await site.delete(deleted)
        assert not await index.refresh([deleted.id])
        monkeypatch.setattr(search_index, "SEARCH_WAITS_SECONDS", 0.1)
        for refused in (holding(index, "apple"), index.count([deleted.id])):
            with pytest.raises(ApiError, match="MEMORANDA_QDRANT_URL") as failure:
                await refused
            assert failure.value.code == "unavailable"

        qdrant.start()
        monkeypatch.setattr(search_index, "SEARCH_WAITS_SECONDS", 30)
        assert await holding(index, "apple") == {added.id}


async def test_with_the_embedder_down_writes_are_kept_and_deletes_finish(site, endpoint):
    async with site.index() as index:
        (deleted,) = await site.add("apple")
        await index.publish([deleted])
        endpoint.status = 503

        (added,) = await site.add("apple")
        await index.publish([added], index.embed_ahead([added]))
        await site.delete(deleted)
        assert await index.refresh([deleted.id])

        endpoint.status = 200
        assert await holding(index, "apple") == {added.id}


async def test_a_memory_that_cannot_be_indexed_is_logged_and_stops_no_other(site, monkeypatch, caplog):
    odd, ordinary = await site.add("apple", "apple")
    document = writer.document
    monkeypatch.setattr(writer, "document", lambda memory, keyed: document(memory.id != odd.id and memory, keyed))

    async with site.index() as index:
        assert await holding(index, "apple") == {ordinary.id}
        await swept(index)

    assert f"{odd.id} cannot be indexed" in caplog.text


async def test_qdrant_is_given_no_text(qdrant, site):
    async with site.index() as index:
        (memory,) = await site.add("Zanzibar")
        fields = {"tags": ["zanzibar"], "metadata": '{"zanzibar": 1}', "speaker": "Zanzibar", "run_id": "zanzibar"}
        await index.publish([await site.change(memory, user_id="zanzibar", **fields)])
        (name,) = await site.generations()

        (point,) = qdrant.local.retrieve(name, [str(memory.id)])

    assert len(point.payload["labels"]) >= 5
    assert "anzibar" not in str(point.payload)
    assert b"anzibar".hex() not in str(point.payload)
