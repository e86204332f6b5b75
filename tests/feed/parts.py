"""Driving the feed service's parts on a bare database."""

import asyncio
from uuid import uuid4

import nats
from nats.js.errors import NotFoundError
from psycopg.types.json import Jsonb

from memoranda.v1.feed_pb2 import Change
from memoranda.v1.internal_pb2 import Grant
from memoranda.v1.resources_pb2 import Scope
from memoranda_common.access.caller import Caller, Key
from memoranda_feed.relay.jetstream import STREAM


def change(action="create", **fields):
    return {"action": action, "actor": "test", "actor_role": "key", "memory_id": str(uuid4())} | fields


class Feed:
    """One workspace's feed, written as the memory service writes it."""

    def __init__(self, sql, tenant=None):
        self.sql = sql
        self.tenant = tenant or uuid4()
        self.workspace = uuid4()

    def caller(self, **subject):
        grant = Grant(tenant_id=str(self.tenant), workspace_id=str(self.workspace), audience_key=b"key")
        return Caller.of(Key.of(grant), Scope(**subject))

    def append(self, *changes, through=None):
        (through or self.sql).execute("select feed.append(%s, %s, %s)", (self.tenant, self.workspace, Jsonb(changes)))

    def add(self, count=1):
        self.append(*(change() for _ in range(count)))

    def column(self, name, feed_id=None):
        query = f"select {name} from feed.changes where feed_id = %s order by seq"
        return [value for (value,) in self.sql.execute(query, (feed_id or self.workspace,))]

    @property
    def ids(self):
        return self.column("id::text")


async def until(check, seconds=60):
    async with asyncio.timeout(seconds):
        while not check():
            await asyncio.sleep(0.01)


async def stored_messages(url):
    """All that the stream holds, as an outside consumer would read it."""
    async with await nats.connect(url) as client:
        jetstream = client.jetstream()
        try:
            state = (await jetstream.stream_info(STREAM)).state
        except NotFoundError:
            return []
        subscription = await jetstream.subscribe("memoranda.changes.>", ordered_consumer=True)
        return [await subscription.next_msg(60) for _ in range(state.messages)]


async def stored_ids(url, feed_id, at_least):
    async with asyncio.timeout(120):
        while True:
            changes = [Change.FromString(message.data) for message in await stored_messages(url)]
            ids = [change.id for change in changes if change.workspace_id == str(feed_id)]
            if len(ids) >= at_least:
                return ids
            await asyncio.sleep(0.1)
