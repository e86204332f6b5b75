from contextlib import ExitStack

import psycopg
import pytest

from memoranda_common.migrations import migrate
from memoranda_common.postgres import Database
from memoranda_feed.relay.embedded import EmbeddedBus
from memoranda_feed.relay.jetstream import JetStreamBus, NatsSettings
from tests.feed.parts import Feed
from tests.support.receiver import receiving


@pytest.fixture
def anyio_backend():
    return "asyncio", {"use_uvloop": True}


@pytest.fixture(scope="session")
def feed_url(new_database):
    url = new_database()
    migrate(url, "memoranda_feed")
    return url


@pytest.fixture
def sql(feed_url):
    with psycopg.connect(feed_url, autocommit=True) as connection:
        for table in ("webhooks", "outbox", "changes", "feeds"):
            connection.execute(f"delete from feed.{table}")
        yield connection


@pytest.fixture
def feed(sql):
    return Feed(sql)


@pytest.fixture
async def db(feed_url):
    database = Database(feed_url, "memoranda_feed")
    async with database.running():
        yield database


@pytest.fixture(params=["embedded", "nats"])
async def bus(request):
    if request.param == "nats":
        made = JetStreamBus(NatsSettings(request.getfixturevalue("nats_server").url))
    else:
        made = EmbeddedBus()
    async with made.running():
        yield made


@pytest.fixture
def new_receiver():
    with ExitStack() as running:
        yield lambda: running.enter_context(receiving())


@pytest.fixture
def receiver(new_receiver):
    return new_receiver()
