"""Appending, reading and forgetting, below the API."""

import random
from itertools import product
from uuid import uuid4

import psycopg
import pytest
from google.protobuf.timestamp_pb2 import Timestamp
from psycopg.types.json import Jsonb

from memoranda.v1.feed_pb2 import ChangeAction, ListChangesRequest
from memoranda_common.access.visibility import Subject, audience
from memoranda_common.enums import number
from memoranda_feed.changes.listing import Listing
from tests.feed.parts import Feed, change

pytestmark = pytest.mark.anyio


def audience_of(feed, user):
    return str(audience(b"key", feed.workspace, Subject(user_id=user), "user" if user else "workspace"))


async def read_all(db, caller, **filters):
    ids, cursor, more = [], None, True
    while more:
        page = await Listing(db).list_changes(caller, ListChangesRequest(limit=7, cursor=cursor, **filters))
        ids, cursor, more = ids + [row.id for row in page.rows], page.next_cursor, page.has_more
    return ids


async def test_every_mix_of_filters_agrees_with_a_plain_scan(db, feed, sql):
    chance, memories = random.Random(4), [str(uuid4()) for _ in range(4)]
    audiences = [audience_of(feed, user) for user in ("ana", "ben", None)] + [None]
    written = [
        change(
            chance.choice(["create", "update", "delete", "promote", "policy_change"]),
            memory_id=chance.choice(memories),
            audience=chance.choice(audiences),
        )
        for _ in range(200)
    ]
    feed.append(*written)
    Feed(sql, feed.tenant).append(*written)
    rows = list(zip(feed.ids, feed.column("seq"), written, strict=True))
    for user, action, memory, start in product((None, "ana"), (None, "update"), (None, memories[0]), (0, rows[50][1])):
        expected = [
            row_id
            for row_id, seq, row in rows
            if seq >= start
            and action in (None, row["action"])
            and memory in (None, row["memory_id"])
            and (user is None or row["audience"] in (audiences[0], audiences[2]))
        ]
        since = Timestamp(seconds=start // 10**6, nanos=start % 10**6 * 1000)
        filters = {"action": number(ChangeAction, action), "memory_id": memory, "since": since}
        assert await read_all(db, feed.caller(user_id=user), **filters) == expected != []


ROWS_READ = """
select sum(pg_stat_get_xact_tuples_returned(oid)) from pg_class where relnamespace = 'feed'::regnamespace"""


async def test_no_filter_and_no_share_reads_through_a_long_feed(db, feed, sql):
    async def rows_read(work):
        before = await db.value(ROWS_READ)
        await work
        return await db.value(ROWS_READ) - before

    rare = change("update", audience=audience_of(feed, "ana"))
    feed.append(*(change(audience=audience_of(feed, "ben")) for _ in range(10_000)), rare)
    for _ in range(3):  # common elsewhere, which tempts the planner to filter the primary key
        Feed(sql).append(*(change("update") for _ in range(3000)))
    sql.execute("vacuum analyze feed.changes")
    for plans in ("force_custom_plan", "force_generic_plan"):
        async with db.transaction():
            await db.execute(f"set local plan_cache_mode = {plans}")
            for user, action, memory in product((None, "ana", "ben"), (None, "update"), (None, rare["memory_id"])):
                request = ListChangesRequest(action=number(ChangeAction, action), memory_id=memory)
                assert await rows_read(Listing(db).list_changes(feed.caller(user_id=user), request)) < 300
            share = (feed.tenant, feed.workspace, Jsonb([rare | {"action": "share"}]))
            assert 0 < await rows_read(db.execute("select feed.append(%s, %s, %s)", share)) < 300


async def test_a_share_opens_that_memorys_earlier_rows(db, feed):
    shared = str(uuid4())
    feed.append(change(memory_id=shared, audience=audience_of(feed, "ana")), change(audience=audience_of(feed, "ana")))
    assert await read_all(db, feed.caller(user_id="ben")) == []
    feed.append(change("share", memory_id=shared, audience=audience_of(feed, None)))
    assert await read_all(db, feed.caller(user_id="ben")) == [feed.ids[0], feed.ids[2]]
    assert await read_all(db, feed.caller(user_id="ana")) == feed.ids


def test_no_row_commits_ahead_of_an_earlier_one(feed, sql, feed_url):
    with psycopg.connect(feed_url) as slow_writer:
        feed.append(change(), through=slow_writer)
        sql.execute("set lock_timeout = '50ms'")
        with pytest.raises(psycopg.errors.LockNotAvailable):
            feed.add()
        sql.execute("set lock_timeout = '30s'")  # autovacuum may hold a lock for a moment
        Feed(sql, feed.tenant).add()


def test_seq_grows_across_a_restore_and_a_clock_set_back(feed, sql):
    feed.add()
    with sql.transaction(force_rollback=True):
        feed.add(500)
        seen = feed.column("seq")[-1]
    feed.add()
    assert feed.column("seq")[-1] > seen
    (ahead,) = sql.execute("update feed.feeds set head = head + 3600e6 returning head").fetchone()
    feed.add(2)
    assert feed.column("seq")[-2:] == [ahead + 1, ahead + 2]


def forget(sql, tenant, workspace):
    calls = 1
    while sql.execute("select feed.forget(%s, %s)", (tenant, workspace)).fetchone()[0]:
        calls += 1
    return calls


def test_a_forgotten_workspace_keeps_only_the_notice(feed, sql):
    neighbour = Feed(sql, feed.tenant)
    feed.add(5500)
    neighbour.add(3)
    assert [forget(sql, feed.tenant, feed.workspace) for _ in range(2)] == [2, 1]
    feed.add()
    for feed_id in (feed.workspace, feed.tenant):
        assert feed.column("reason", feed_id) == ["workspace_deleted"]
        assert feed.column("new_values", feed_id) == [{"workspace_id": str(feed.workspace)}]
    assert len(neighbour.ids) == 3


def test_a_forgotten_tenant_takes_all_its_workspaces(feed, sql):
    feeds, stranger = [feed, *(Feed(sql, feed.tenant) for _ in range(120))], Feed(sql)
    for each in [*feeds, stranger]:
        each.add(2)
    assert forget(sql, feed.tenant, None) == 2
    assert all(each.column("reason") == ["workspace_deleted"] for each in feeds)
    assert feed.column("reason", feed.tenant) == ["tenant_deleted"]
    assert len(stranger.ids) == 2
