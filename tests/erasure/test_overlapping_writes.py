"""A write that overlaps an erasure is wholly before it or wholly after it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.erasure.faults import failing
from tests.support.waiting import eventually


@contextmanager
def stalled(connection, table, condition):
    """Stall the insert of a row that meets `condition`. Yields a check that one is waiting."""
    wait = "begin perform pg_advisory_xact_lock_shared(7); return new; end"
    with connection:
        connection.execute(f"create function stall() returns trigger language plpgsql as '{wait}'")
        connection.execute(
            f"create trigger stall before insert on {table} for each row when ({condition}) execute function stall()"
        )
        connection.execute("select pg_advisory_lock(7)")
        try:
            blocked = "select from pg_stat_activity where pg_backend_pid() = any(pg_blocking_pids(pid))"
            yield lambda: connection.execute(blocked).rowcount
        finally:
            connection.execute("select pg_advisory_unlock(7)")
            connection.execute("drop function stall cascade")


def test_a_held_users_write_that_is_under_way_blocks_the_erasure_of_its_agent(breakable):
    admin = breakable.new_workspace()
    held = admin.within(userId="ana", agentId="bot")
    admin.post("/v1/holds", userId="ana")
    awaiting_writes = "select from pg_stat_activity where query ~ 'pg_[l]ocks' and query_start > %s"
    with ThreadPoolExecutor(2) as pool, breakable.database() as watcher:
        with stalled(breakable.database(), "memory.history", "new.actor = 'bot'") as is_stalled:
            written = pool.submit(held.add, "under dispute")
            eventually(is_stalled)
            since = watcher.execute("select now()").fetchone()
            erasure = pool.submit(admin.request, "POST", "/v1/erasures", agentId="bot")
            eventually(lambda: erasure.done() or watcher.execute(awaiting_writes, since).rowcount)
        assert erasure.result().status_code == 409
        assert [written.result()] == held.listed()


def test_a_repeat_of_a_memory_whose_delete_is_recorded_is_a_new_memory(breakable):
    admin = breakable.new_workspace()
    items = [{"content": "Goes and comes back"}, {"content": "Stays"}]
    doomed, stays = admin.add_batch(items)
    with failing(breakable.database(), "insert on memory.tombstones"):
        assert admin.erase(doomed, 503)["code"] == "erasure_recorded"
        again, same = admin.post("/v1/memory/batch", items=items)["results"]
    assert (again["deduplicated"], same["deduplicated"]) == (False, True)
    eventually(lambda: admin.get(f"/v1/memory/{doomed}/erasure")["status"] == "complete")
    assert admin.listed() == [stays, again["id"]] and admin.search("comes back")[0] == again["id"]
    assert admin.post("/v1/memory", 200, **items[0])["id"] == again["id"]


def test_a_refused_delete_leaves_repeats_as_they_were(admin):
    memory = admin.add("under dispute")
    admin.post("/v1/holds")
    admin.erase(memory, 409)
    assert admin.post("/v1/memory", 200, content="under dispute")["id"] == memory


def test_other_writes_and_repeats_do_without_the_erasure_service(breakable):
    admin = breakable.new_workspace()
    with breakable.frozen("erasure"):
        assert admin.add("said twice") == admin.post("/v1/memory", 200, content="said twice")["id"]


def test_a_repeat_of_what_retention_is_about_to_erase_is_a_new_memory(breakable):
    admin = breakable.new_workspace()
    old = admin.add("Said again after a month")
    with breakable.database() as database:
        database.execute("update memory.memories set received_at = now() - interval '31 days' where id = %s", [old])
    with stalled(breakable.ledger(), "erasure.entries", "new.kind = 'retention'") as is_stalled:
        admin.unscoped().put(f"/v1/workspaces/{admin.scope['workspaceId']}/policy", retentionDays=30)
        eventually(is_stalled)
        again = admin.add("Said again after a month")
    eventually(lambda: admin.listed() == [again])
