"""100 times: hold a delete at one of its steps, SIGKILL the memory or the erasure service, and start it again.

The product has no hooks for this. A delete is held by a Postgres lock that the test takes: on a row or a table that
the step needs, or an advisory lock that a trigger of the test's own waits for.
"""

import random
from itertools import cycle, islice, product
from typing import NamedTuple

import grpc
import psycopg
import pytest

from memoranda.v1 import admin_pb2, admin_pb2_grpc, erasure_pb2, erasure_pb2_grpc, memory_pb2, memory_pb2_grpc
from memoranda.v1.resources_pb2 import MEMORY_TYPE_MESSAGE, Scope
from memoranda_cli.stack.first_tenant import bearer
from tests.erasure.faults import indexed_ids
from tests.erasure.services import NAMES, OPERATOR_KEY, Services
from tests.support.residue import marker, tables_holding
from tests.support.waiting import eventually

KILLS = 100
SEED = 6

GATE = """
create function gate() returns trigger language plpgsql as $$ begin
    perform pg_advisory_xact_lock_shared(hashtext(tg_argv[0] || ({memory_id})::text));
    return new;
end $$;"""
MAIN_GATES = f"""{GATE.format(memory_id="new.memory_id")}
create trigger a before insert on memory.tombstones for each row execute function gate('row');
create constraint trigger b after insert on memory.tombstones initially deferred
    for each row execute function gate('commit')"""
LEDGER_GATES = f"""{GATE.format(memory_id="select memory_id from erasure.targets where entry_id = new.id")}
create constraint trigger a after insert on erasure.entries initially deferred
    for each row execute function gate('entry');
create trigger b before update on erasure.entries for each row when (new.status = 'complete')
    execute function gate('completion')"""
ADVISORY = "select pg_advisory_xact_lock(hashtext(%(step)s::text || %(fact)s::text))"
WAITING = """
select from pg_stat_activity where %(holder)s = any(pg_blocking_pids(pid)) and query ~ %(query)s
and (%(step)s <> 'checks' or exists (select from memory.tombstones where memory_id = %(fact)s))"""


class Step(NamedTuple):
    database: str
    lock: str
    query: str = ""
    """What the delete is running, where background work may be waiting for the same lock."""


STEPS = {
    "plan": Step("main", "lock table memory.memories", "m.audience = any"),
    "entry": Step("ledger", ADVISORY),
    "redaction": Step("main", "select from memory.memories where id = %(fact)s for key share", "for update"),
    "copies": Step("main", "select from memory.memories where id = %(message)s for share", "run_key = any"),
    "row": Step("main", ADVISORY),
    "commit": Step("main", ADVISORY),
    "checks": Step("main", "lock table memory.index_generations", "index_generations"),
    "completion": Step("ledger", ADVISORY),
}
BEFORE_THE_ENTRY = ("plan", "entry")
DOOMED_WORD = marker()  # shared by the memories that must all go, so that one search covers them


class Trial(NamedTuple):
    step: str
    victim: str
    word: str
    fact: str
    message: str


@pytest.fixture
def urls(new_database):
    return {"main": new_database(), "ledger": new_database()}


@pytest.fixture
def services(tmp_path, urls):
    services = Services(tmp_path, urls["main"], urls["ledger"])
    for url, gates in zip(urls.values(), (MAIN_GATES, LEDGER_GATES), strict=True):
        with psycopg.connect(url) as database:
            database.execute(gates)
    try:
        services.start(*NAMES)
        yield services
    finally:
        services.stop()


class Client:
    def __init__(self, services):
        admin = admin_pb2_grpc.AdminServiceStub(services.channels["memory"])
        self.key = bearer(admin.CreateTenant(admin_pb2.CreateTenantRequest(name="t"), 30, bearer(OPERATOR_KEY)).api_key)
        workspace = admin.CreateWorkspace(admin_pb2.CreateWorkspaceRequest(name="w"), 30, self.key)
        self.scope = Scope(workspace_id=workspace.id, user_id="ana")
        self.memory = memory_pb2_grpc.MemoryServiceStub(services.channels["memory"])
        self.erasure = erasure_pb2_grpc.ErasureServiceStub(services.channels["erasure"])

    def plant(self, step, victim):
        """A fact, and a message of its run that repeats it."""
        word, run = marker() if step in BEFORE_THE_ENTRY else DOOMED_WORD, marker()
        items = [
            memory_pb2.MemoryInput(content=f"The word is {word}.", tags=[word], run_id=run),
            memory_pb2.MemoryInput(content=f"The word is {word}. Noted.", type=MEMORY_TYPE_MESSAGE, run_id=run),
        ]
        reply = self.memory.AddMemories(memory_pb2.AddMemoriesRequest(scope=self.scope, items=items), 30, self.key)
        return Trial(step, victim, word, *(result.id for result in reply.results))

    def start_delete(self, memory_id):
        request = erasure_pb2.DeleteMemoryRequest(scope=self.scope, id=memory_id)
        return self.erasure.DeleteMemory.future(request, 60, self.key, wait_for_ready=True)

    def content(self, memory_id):
        try:
            return self.memory.GetMemory(
                memory_pb2.GetMemoryRequest(scope=self.scope, id=memory_id), 30, self.key
            ).content
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.NOT_FOUND
            return None


def crash(services, client, trial, holder, watcher):
    step, parameters = STEPS[trial.step], trial._asdict()
    parameters |= {"holder": holder.info.backend_pid, "query": step.query}
    with holder.transaction():
        holder.execute(step.lock, parameters if "%" in step.lock else None)
        deleting = client.start_delete(trial.fact)

        def is_held():
            nonlocal deleting
            if deleting.done():  # one service had not yet reconnected to the other
                assert deleting.code() == grpc.StatusCode.UNAVAILABLE, trial
                deleting = client.start_delete(trial.fact)
            return watcher.execute(WAITING, parameters).rowcount

        eventually(is_held)
        services.kill(trial.victim)
    deleting.exception()
    services.start(trial.victim)


@pytest.mark.timeout(900)
def test_after_a_crash_a_memory_is_whole_with_no_entry_or_completely_erased(services, urls, tmp_path):
    plan = list(islice(cycle(product(STEPS, NAMES)), KILLS))
    random.Random(SEED).shuffle(plan)
    client = Client(services)
    trials = [client.plant(step, victim) for step, victim in plan]
    with (
        psycopg.connect(urls["main"], autocommit=True) as main,
        psycopg.connect(urls["ledger"], autocommit=True) as ledger,
        psycopg.connect(urls["main"], autocommit=True) as watcher,
    ):
        for trial in trials:
            crash(services, client, trial, {"main": main, "ledger": ledger}[STEPS[trial.step].database], watcher)
        eventually(lambda: not ledger.execute("select from erasure.entries where status <> 'complete'").rowcount, 90)

        entered = {memory for (memory,) in ledger.execute("select memory_id::text from erasure.targets")}
        assert ledger.execute("select count(*), max(number) from erasure.entries").fetchone() == (len(entered),) * 2
        announced = [row for (row,) in main.execute("select memory_id::text from feed.changes where action = 'delete'")]
        assert sorted(announced) == sorted(entered)
        for trial in trials:
            contents = [client.content(trial.fact), client.content(trial.message)]
            if trial.fact in entered:
                assert trial.step != "plan" and contents == [None, "[erased] Noted."], trial
            else:
                sentence = f"The word is {trial.word}."
                assert trial.step in BEFORE_THE_ENTRY and contents == [sentence, f"{sentence} Noted."], trial
        for word in {trial.word for trial in trials if trial.fact in entered}:
            assert [table for url in urls.values() for table in tables_holding(url, word)] == []
        services.stop()
        assert indexed_ids(tmp_path, main) == {each for t in trials for each in (t.fact, t.message)} - entered
