"""A delete that races other work stays deleted."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

from tests.erasure.faults import points_of
from tests.support.residue import marker
from tests.support.waiting import eventually


def race(rng, *actions):
    """Start the actions within a few milliseconds of each other, and return their replies."""

    def after(delay, action):
        time.sleep(delay)
        return action()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(after, [rng.uniform(0, 0.008) for _ in actions], actions))


def test_against_updates_and_their_indexing(breakable):
    rng, ana, word, ids = random.Random(1), breakable.new_workspace().within(userId="ana"), marker(), set()
    for number in range(30):
        ids.add(memory := ana.add(f"{word} {number}"))
        long = f"{word} is said again and again. " * 60  # slow to embed, so the delete overtakes its indexing
        *changes, deleted = race(
            rng,
            lambda memory=memory, long=long: ana.request("PUT", f"/v1/memory/{memory}", content=long),
            lambda memory=memory: ana.request("POST", f"/v1/memory/{memory}/share", visibility="workspace"),
            lambda memory=memory: ana.request("DELETE", f"/v1/memory/{memory}"),
        )
        assert deleted.status_code == 204 and {change.status_code for change in changes} <= {200, 404}
    assert ana.listed() == breakable.tables_holding(word) == []
    assert not ids & points_of(breakable)


def test_against_consolidation(stack):
    rng = random.Random(2)
    for _ in range(12):
        admin, word = stack.new_workspace(), marker()
        ana = admin.within(userId="ana")
        pursuits = ["plays chess", "keeps bees", "sails often", "bakes bread", "paints boats", f"collects {word}"]
        *_, doomed = ana.add_batch({"content": f"My friend Marta {pursuit}"} for pursuit in pursuits)
        consolidated, deleted = race(
            rng,
            lambda admin=admin: admin.request("POST", "/v1/memory/consolidate"),
            lambda ana=ana, doomed=doomed: ana.request("DELETE", f"/v1/memory/{doomed}"),
        )
        assert (consolidated.status_code, deleted.status_code) == (200, 204)
        admin.post("/v1/memory/consolidate")
        assert ana.listed(type="abstraction") and stack.tables_holding(word) == []


def test_against_the_import_of_an_abstraction_that_quotes_it(breakable):
    admin, word = breakable.new_workspace(), marker()
    sources = [admin.add(f"Marta {pursuit}") for pursuit in (f"collects {word}", "keeps bees")]
    line = {
        "id": str(uuid4()),
        "content": f"About Marta:\n- Marta collects {word}\n- Marta keeps bees",
        "consolidated": True,
        "derivedFrom": sources,
    }
    with ThreadPoolExecutor(2) as pool, breakable.database() as database, breakable.database() as watcher:

        def waiting():
            query = "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"
            return watcher.execute(query).rowcount

        with database.transaction():  # holds the import after it has found the sources live
            database.execute("select from memory.workspaces where id = %s for update", [admin.scope["workspaceId"]])
            imported = pool.submit(admin.post, "/v1/import", items=[line])
            eventually(waiting)
            deleted = pool.submit(admin.erase, sources[0])
            eventually(lambda: deleted.done() or waiting() >= 2)
    imported.result(), deleted.result()
    assert breakable.tables_holding(word) == []
