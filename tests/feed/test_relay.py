import asyncio
import shutil
from contextlib import AsyncExitStack, asynccontextmanager

import psycopg
import pytest
from psycopg.types.json import Jsonb

from memoranda.v1.feed_pb2 import Change
from memoranda_common.workers import working
from memoranda_feed.relay import relay
from memoranda_feed.relay.jetstream import JetStreamBus, NatsSettings
from memoranda_feed.relay.relay import Relay, relay_lag
from tests.feed.parts import Feed, change, stored_ids, stored_messages, until

pytestmark = pytest.mark.anyio


@pytest.fixture
def replica(feed_url, nats_server):
    @asynccontextmanager
    async def run():
        bus = JetStreamBus(NatsSettings(nats_server.url))
        async with bus.running(), working([Relay(feed_url, bus).worker]):
            yield

    return run


async def drained(sql):
    await until(lambda: not sql.execute("select from feed.outbox").rowcount)


async def asleep(sql):
    await until(lambda: not sql.execute("select pg_try_advisory_xact_lock_shared(feed.relay_asleep())").fetchone()[0])


async def assert_complete(nats_server, feed):
    assert await stored_ids(nats_server.url, feed.workspace, len(feed.ids)) == feed.ids


async def test_subjects_and_headers(replica, nats_server, feed, sql):
    traceparent = f"00-{'a' * 32}-{'b' * 16}-01"
    feed.append(change("policy_change", traceparent=traceparent))
    sql.execute("select feed.append(%s, null, %s)", (feed.tenant, Jsonb([change("promote")])))
    async with replica():
        await drained(sql)
    messages = {message.subject: message for message in await stored_messages(nats_server.url)}
    in_workspace = messages.pop(f"memoranda.changes.{feed.tenant}.{feed.workspace}.policy_change")
    assert in_workspace.headers == {"Nats-Msg-Id": feed.ids[0], "traceparent": traceparent}
    assert Change.FromString(in_workspace.data).id == feed.ids[0]
    assert list(messages) == [f"memoranda.changes.{feed.tenant}.tenant.promote"]


async def test_replicas_keep_each_feed_in_order_and_take_over(replica, nats_server, sql):
    feeds = [Feed(sql) for _ in range(3)]

    async def write():
        for n in range(30):
            feeds[n % 3].add(10)
            await asyncio.sleep(0.001)

    async with AsyncExitStack() as leader:
        await leader.enter_async_context(replica())
        await asleep(sql)
        async with replica(), replica():
            await write()
            await leader.aclose()
            await write()
            for feed in feeds:
                await assert_complete(nats_server, feed)


async def test_a_write_wakes_the_relay_however_it_meets_its_falling_asleep(replica, feed, sql, feed_url, monkeypatch):
    monkeypatch.setattr(relay, "CHECK_SECONDS", 3600)  # so that nothing but a notification ends its sleep
    with psycopg.connect(feed_url) as slow_writer:
        feed.append(change(), through=slow_writer)  # no relay sleeps yet, so this notifies none
        async with replica():
            await asyncio.sleep(0.5)
            slow_writer.commit()
            await drained(sql)
            await asleep(sql)
            feed.add()
            await drained(sql)


async def test_changes_wait_while_nats_is_down(replica, nats_server, feed, sql, db, caplog):
    async with replica():
        feed.add(5)
        await drained(sql)
        nats_server.stop()
        caplog.clear()
        feed.add(5)
        await asyncio.sleep(0.2)
        assert await relay_lag(db) >= 0.19
        nats_server.start()
        await drained(sql)
    await assert_complete(nats_server, feed)
    assert await relay_lag(db) == 0
    assert "published again" not in caplog.text


async def test_a_wiped_stream_is_refilled_in_order(replica, nats_server, feed, sql):
    async with replica():
        feed.add(300)
        await drained(sql)
        nats_server.wipe()
        feed.add(5)
        await assert_complete(nats_server, feed)


async def test_a_stream_that_lost_its_end_gets_it_again(replica, nats_server, feed, sql, tmp_path):
    async with replica():
        feed.add(5)
        await drained(sql)
        nats_server.stop()
        shutil.copytree(nats_server.store, tmp_path / "earlier")
        nats_server.start()
        feed.add(5)
        await drained(sql)
        nats_server.stop()
        shutil.rmtree(nats_server.store)
        (tmp_path / "earlier").rename(nats_server.store)
        nats_server.start()
        feed.add(5)
        await assert_complete(nats_server, feed)
