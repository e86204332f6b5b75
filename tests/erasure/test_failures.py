"""The results of a delete when a store fails, and the way from retries to `dead` and back."""

from contextlib import contextmanager

from tests.erasure.faults import failing
from tests.support.residue import marker
from tests.support.waiting import eventually


def erasure(caller, memory):
    return caller.get(f"/v1/memory/{memory}/erasure")


@contextmanager
def index_unusable(stack):
    with stack.database() as database:
        database.execute("alter table memory.index_generations rename to away")
        try:
            yield
        finally:
            database.execute("alter table memory.away rename to index_generations")


def test_without_the_ledger_nothing_changes(breakable):
    admin = breakable.new_workspace()
    memory = admin.add("stays")
    with failing(breakable.ledger(), "insert on erasure.entries"):
        assert admin.erase(memory, 503)["code"] == "unavailable"
    assert admin.listed() == [memory] and erasure(admin, memory)["status"] == "none"
    admin.erase(memory)
    with breakable.ledger() as ledger:
        assert ledger.execute("select count(*) = max(number) from erasure.entries").fetchone() == (True,)


def test_a_recorded_delete_is_finished_by_its_job_despite_a_later_hold(breakable):
    admin = breakable.new_tenant()
    memory = admin.add("goes")
    with failing(breakable.database(), "insert on memory.tombstones"):
        assert [admin.erase(memory, 503)["code"] for _ in range(2)] == ["erasure_recorded"] * 2
        assert erasure(admin, memory)["status"] == "pending"
        admin.post("/v1/holds")
    eventually(lambda: erasure(admin, memory)["status"] == "complete")
    assert erasure(admin, memory)["attempts"] >= 2 and admin.listed() == []
    assert len(admin.get("/v1/erasures")["erasures"]) == 1


def test_a_clean_up_that_keeps_failing_is_pending_then_dead_until_it_is_retried(breakable):
    admin = breakable.new_workspace()
    memory = admin.add("goes")
    with index_unusable(breakable), breakable.ledger() as ledger:
        job = admin.erase(memory, 202)["erasureId"]
        admin.read(memory, 404)
        assert admin.erase(memory, 202)["status"] == "pending"
        ledger.execute("update erasure.entries set failures = 1000, due_at = now() where id = %s", [job])
        eventually(lambda: erasure(admin, memory)["status"] == "dead")
    (dead,) = admin.get("/v1/erasures", status="dead")["erasures"]
    assert dead["id"] == job and dead["problem"] and dead["certificate"] is None
    assert admin.post(f"/v1/erasures/{job}/retry")["status"] != "dead"
    assert admin.await_erasure(dead)["problem"] is None
    admin.erase(memory, 404)


def test_an_erasure_resumes_from_its_pseudonyms_and_keeps_its_cut_off(breakable):
    admin, user = breakable.new_workspace(), marker()
    leaver = admin.within(userId=user, agentId="bot")
    leaver.add_batch({"content": f"note {n}", "runId": "r"} for n in range(5))
    kept = [leaver.add("in another run", runId="s"), leaver.add("by another agent", runId="r", agentId="other")]
    with failing(breakable.database(), "insert on memory.tombstones"):
        job = leaver.post("/v1/erasures", 202, runId="r")
        kept.append(leaver.add("afterwards", runId="r"))
        breakable.restart("erasure")
    assert admin.await_erasure(job)["erased"] == 5 and leaver.listed() == kept
