"""pg_restore under running services, and what else can happen to the stores."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import pytest

from memoranda_cli.stack.postgres import program
from memoranda_erasure.erased import PAGE
from tests.erasure.faults import memory_stopped, points_of
from tests.erasure.test_residue import by_user, one_by_one, plant
from tests.support.residue import marker
from tests.support.waiting import eventually


def postgres_tool(stack, name, *arguments):
    command = [program(name), "--dbname", stack.credentials["databaseUrl"], *map(str, arguments)]
    # Dropping what running services use can deadlock with them. An operator would run it again too.
    for _ in range(10):
        done = subprocess.run(command, capture_output=True, text=True)
        if "deadlock detected" not in done.stderr:
            break
    assert done.returncode == 0, done.stderr


class Scene:
    """A backup, and erasures of every kind after it."""

    def __init__(self, stack, folder):
        self.stack, self.dump, self.word = stack, folder / "main.dump", marker()
        self.admin, self.doomed = stack.new_workspace(), stack.new_workspace()
        self.ana, self.leaver = self.admin.within(userId="ana"), self.admin.within(userId=self.word)
        self.kept = self.ana.add("The boiler was serviced in May")
        self.erased = [caller.add(f"secret {self.word}") for caller in (self.ana, self.leaver, self.doomed)]
        self.key = self.admin.post("/v1/keys", name="leaked", capabilities=["read"])
        postgres_tool(stack, "pg_dump", "--format=custom", "--file", self.dump)

    def erase(self):
        admin = self.admin.unscoped()
        self.ana.erase(self.erased[0])
        admin.await_erasure(self.leaver.post("/v1/erasures"))
        admin.await_erasure(admin.delete(f"/v1/workspaces/{self.doomed.scope['workspaceId']}"))
        admin.delete(f"/v1/keys/{self.key['id']}")
        self.lost = self.ana.add("The boiler was replaced after the backup")

    def answers(self):
        paths = [*(f"/v1/memory/{memory}" for memory in self.erased), "/v1/memory"]
        callers = [self.ana, self.leaver, self.doomed, replace(self.admin, key=self.key["key"])]
        requests = zip(callers, paths, strict=True)
        return {caller.request("GET", path).status_code for caller, path in requests}

    def check(self):
        eventually(lambda: self.ana.request("POST", "/v1/memory/search", query="boiler").is_success, 60)
        assert self.ana.search("boiler") == self.ana.listed() == [self.kept]
        assert self.answers() == {401, 404} and self.stack.tables_holding(self.word) == []


@pytest.mark.parametrize("options", [[], ["--jobs=2"]], ids=["serial", "parallel"])
def test_pg_restore_under_running_services_never_serves_what_was_erased(breakable, tmp_path, options):
    scene, restored = Scene(breakable, tmp_path), Event()
    scene.erase()

    def keep_asking():
        seen = set()
        while not restored.is_set():
            seen |= scene.answers()
        return seen

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(keep_asking)
        try:
            postgres_tool(breakable, "pg_restore", "--clean", "--if-exists", *options, scene.dump)
            scene.check()
        finally:
            restored.set()
    assert asking.result() - {503} == {401, 404}


def test_nothing_is_served_from_half_a_restore(breakable, tmp_path):
    scene = Scene(breakable, tmp_path)
    scene.erase()
    complaints = breakable.logs().count("its restore did not finish")
    postgres_tool(breakable, "psql", "--command", "drop schema memory, feed cascade")
    postgres_tool(breakable, "pg_restore", "--section=pre-data", "--section=data", scene.dump)
    eventually(lambda: breakable.logs().count("its restore did not finish") > complaints)
    scene.ana.read(scene.kept, 503)
    postgres_tool(breakable, "pg_restore", "--section=post-data", "--single-transaction", scene.dump)
    scene.check()


@pytest.mark.parametrize("index", ["older", "lost"])
def test_the_index_follows_whatever_state_it_was_restored_to(breakable, tmp_path, index):
    """In the tests above, the index is newer than the database."""
    live, older = breakable.data_dir / "index", tmp_path / "index"
    scene = Scene(breakable, tmp_path)
    if index == "older":
        with memory_stopped(breakable):
            shutil.copytree(live, older)
    scene.erase()
    with memory_stopped(breakable):
        postgres_tool(breakable, "pg_restore", "--clean", "--if-exists", scene.dump)
        shutil.rmtree(live)
        if index == "older":
            older.rename(live)
    scene.check()
    if index == "older":
        assert points_of(breakable) & {scene.kept, scene.lost, *scene.erased} == {scene.kept}


def test_a_rollback_that_leaves_the_tables_in_place_is_noticed(breakable):
    admin = breakable.new_workspace()
    memory = admin.add("comes back by hand")
    with breakable.database() as database:
        database.execute("create temporary table copy as select * from memory.memories where id = %s", [memory])
        database.execute("create temporary table position as select * from memory.ledger_position")
        admin.erase(memory)
        job = admin.get(f"/v1/memory/{memory}/erasure")["erasureId"]
        with database.transaction():
            database.execute("delete from memory.ledger_position; insert into memory.ledger_position table position")
            database.execute("insert into memory.memories overriding system value table copy")
            database.execute("delete from memory.erasures where id = %s", [job])
    eventually(lambda: admin.request("GET", f"/v1/memory/{memory}").status_code == 404)


def test_an_erased_row_that_is_put_back_alone_goes_at_the_next_check(breakable):
    admin = breakable.new_workspace()
    memory = admin.add("comes back by hand")
    with breakable.database() as database:
        database.execute("create temporary table copy as select * from memory.memories where id = %s", [memory])
        admin.erase(memory)
        with database.transaction():
            database.execute("insert into memory.memories overriding system value table copy")
            database.execute("update memory.installation set reconciled_for = 'another incarnation'")
    eventually(lambda: admin.request("GET", f"/v1/memory/{memory}").status_code == 404)


def test_a_foreign_or_stale_ledger_stops_the_service_and_says_what_to_do(breakable):
    admin = breakable.new_workspace()
    kept, erased = admin.add("kept"), admin.add("erased")

    def stops_saying(words):
        eventually(lambda: words in breakable.logs() and not breakable.is_ready())
        admin.read(kept, 503)

    with breakable.ledger() as ledger, breakable.database() as database:
        ((own,),) = ledger.execute("select id from erasure.ledger")
        ledger.execute("update erasure.ledger set id = gen_random_uuid()")
        stops_saying("belongs to another installation. Point MEMORANDA_LEDGER_URL")
        ledger.execute("update erasure.ledger set id = %s", [own])
        breakable.await_ready()

        eventually(lambda: admin.request("DELETE", f"/v1/memory/{erased}").is_success)
        job = admin.get(f"/v1/memory/{erased}/erasure")["erasureId"]
        ledger.execute("delete from erasure.targets where entry_id = %s", [job])
        ledger.execute("delete from erasure.entries where id = %s", [job])
        ledger.execute("update erasure.ledger set head = head - 1")
        stops_saying("is behind the main database")
        database.execute("select memory.adopt_ledger()")
    breakable.await_ready()
    assert admin.listed() == [kept]


def test_a_run_that_passed_to_another_agent_goes_with_its_user_again(breakable, tmp_path):
    admin, user, dump = breakable.new_workspace(), marker(), tmp_path / "main.dump"
    for agent in ("first", "second"):
        admin.add(f"Said by the {agent}", type="message", runId="r", userId=user, agentId=agent)
    postgres_tool(breakable, "pg_dump", "--format=custom", "--file", dump)
    for named in ({"agentId": "first"}, {"userId": user}):
        admin.await_erasure(admin.post("/v1/erasures", **named))
    postgres_tool(breakable, "pg_restore", "--clean", "--if-exists", dump)
    eventually(lambda: admin.request("GET", "/v1/memory").is_success, 60)
    assert breakable.tables_holding(user) == []


@pytest.mark.parametrize("erase", [one_by_one, by_user])
def test_a_replay_finds_every_copy_again(breakable, tmp_path, erase):
    admin, user, word, dump = breakable.new_workspace(), marker(), marker(), tmp_path / "main.dump"
    planted = plant(admin, user, word)
    postgres_tool(breakable, "pg_dump", "--format=custom", "--file", dump)
    erase(admin, user, planted)
    postgres_tool(breakable, "pg_restore", "--clean", "--if-exists", dump)
    eventually(lambda: admin.request("GET", "/v1/memory").is_success, 60)
    assert breakable.tables_holding(word) == []


def test_what_was_written_and_erased_in_bulk_after_the_backup_cannot_be_imported(breakable, tmp_path):
    admin, doomed, dump = breakable.new_workspace(), breakable.new_workspace(), tmp_path / "main.dump"
    leaver = admin.within(userId="leaver")
    postgres_tool(breakable, "pg_dump", "--format=custom", "--file", dump)
    ids = leaver.add_batch({"content": f"Note {n}", "type": "message", "runId": "r"} for n in range(PAGE + 1))
    doomed.add("Written after the backup too")
    exports = [caller.request("GET", "/v1/export") for caller in (leaver, doomed)]
    lines = [json.loads(line) for export in exports for line in export.iter_lines()]
    job = admin.await_erasure(leaver.post("/v1/erasures"))
    admin.await_erasure(admin.unscoped().delete(f"/v1/workspaces/{doomed.scope['workspaceId']}"))
    postgres_tool(breakable, "pg_restore", "--clean", "--if-exists", dump)
    eventually(lambda: admin.request("GET", "/v1/memory").is_success, 60)
    assert admin.post("/v1/import", items=lines)["skipped"] == PAGE + 2 and admin.listed(scope="all") == []
    assert leaver.get(f"/v1/memory/{ids[0]}/erasure")["erasureId"] == job["id"]
