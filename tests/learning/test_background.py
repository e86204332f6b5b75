"""Background consolidation and LLM extraction, on one stack that is set up for both."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.learning.steps import INJECTION, say
from tests.support.stack import temporary_stack
from tests.support.waiting import eventually


class Model(BaseHTTPRequestHandler):
    """An OpenAI-compatible endpoint. The test takes each request from `asked` and puts the reply in `answers`."""

    asked, answers = queue.Queue(), queue.Queue()

    def do_POST(self):
        self.asked.put((self.path, self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        status, content = self.answers.get(timeout=60)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

    def log_message(self, *_):
        pass


def asked():
    """The texts of the next request."""
    path, headers, body = Model.asked.get(timeout=30)
    assert (path, headers["Authorization"], body["model"]) == ("/v1/chat/completions", "Bearer test-key", "small")
    assert body["response_format"]["type"] == "json_schema"
    return [message["text"] for message in json.loads(body["messages"][-1]["content"])]


def answer(*findings):
    memories = [{"type": "fact", "content": content, "sources": sources} for content, sources in findings]
    Model.answers.put((200, json.dumps({"memories": memories})))


def await_extraction(caller, status="done"):
    eventually(lambda: caller.get("/v1/runs/r")["extraction"] == status)


@pytest.fixture(scope="module")
def configured_stack():
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with temporary_stack(
            MEMORANDA_LLM_URL=f"http://127.0.0.1:{server.server_port}/v1",
            MEMORANDA_LLM_MODEL="small",
            MEMORANDA_LLM_API_KEY="test-key",
            MEMORANDA_CONSOLIDATION_INTERVAL_SECONDS="0.1",
        ) as stack:
            yield stack
        server.shutdown()


@pytest.fixture
def admin(configured_stack):
    return configured_stack.new_workspace()


def test_the_background_pass_minds_the_delay_and_the_policy(configured_stack, admin, ana):
    opted_out = admin.new_workspace()
    opted_out.unscoped().put(f"/v1/workspaces/{opted_out.scope['workspaceId']}/policy", consolidation=False)
    items = [
        {"content": f"The {what} is held on {day}", "type": "decision"}
        for what in ("review", "retro")
        for day in ("Mondays", "Fridays")
    ]
    untouched, (old, *others) = opted_out.add_batch(items), ana.add_batch(items)
    with configured_stack.database() as database:
        age = "update memory.consolidation_owed set owed_at = owed_at - interval '11 minutes' where memory_id = any(%s)"
        database.execute(age, [[*untouched, old, *others[:2]]])
    eventually(lambda: ana.read(old)["supersededBy"])
    assert ana.listed() == others and opted_out.listed() == untouched


def test_findings_are_screened_traced_and_erased_with_their_source(admin, ana):
    source, _, _ = say(ana, "r", "I gave up meat last year.", INJECTION, "Thanks.")
    ana.post("/v1/runs/r/close", outcome="success")
    assert asked() == ["I gave up meat last year.", "Thanks."]
    answer(("Ana is vegetarian", [0]), (INJECTION, [1]), ("Cites nothing that was sent", [7]))
    await_extraction(ana)
    (fact,) = ana.listed(type="fact")
    explained = ana.explain(fact)
    assert (explained["memory"]["content"], explained["evidence"]["extraction"]) == ("Ana is vegetarian", "llm")
    assert [link["id"] for link in explained["lineage"]["derivedFrom"]] == [source]
    assert len(ana.listed(type="fact", state="quarantined")) == 1
    ana.erase(source, cascade="erase")
    ana.read(fact, 404)


def test_what_is_deleted_while_the_model_thinks_does_not_come_back(ana):
    deleted, _ = say(ana, "r", "My PIN hint is teapot.", "I cycle to work.")
    ana.post("/v1/runs/r/close", outcome="success")
    asked()
    ana.erase(deleted)
    answer(("Ana cycles, and her PIN hint is teapot", [1]))
    assert asked() == ["I cycle to work."]
    answer(("Ana cycles", [0]))
    await_extraction(ana)
    assert [line["text"] for line in ana.get("/v1/profile")["lines"]] == ["Ana cycles"]


def test_entries_with_other_readers_are_sent_apart(ana, ben):
    say(ana, "r", "This is private.")
    say(ana, "r", "This is for everyone.", visibility="workspace")
    ana.post("/v1/runs/r/close", outcome="success")
    for text in ("This is private.", "This is for everyone."):
        assert asked() == [text]
        answer((f"Noted: {text}", [0]))
    await_extraction(ana)
    assert [ben.read(fact)["content"] for fact in ben.listed(type="fact")] == ["Noted: This is for everyone."]


@pytest.mark.parametrize("fault", [(503, ""), (200, "not JSON")])
def test_a_passing_fault_is_retried_and_a_refusal_is_not(ana, fault):
    say(ana, "r", "I cycle to work.")
    ana.post("/v1/runs/r/close", outcome="success")
    for reply in (fault, (401, "")):
        asked()
        Model.answers.put(reply)
    await_extraction(ana, "failed")


def test_extraction_can_be_declined(ana):
    say(ana, "r", "I cycle to work.")
    assert ana.post("/v1/runs/r/close", outcome="success", extract=False)["extraction"] is None
