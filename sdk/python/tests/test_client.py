import asyncio
import queue
import re
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice
from pathlib import Path

import httpx
import pytest

import memoranda_sdk as sdk


def test_the_readme(workspace_id, monkeypatch, capsys):
    monkeypatch.setenv("MEMORANDA_WORKSPACE_ID", workspace_id)
    readme = (Path(__file__).parents[1] / "README.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", readme, re.DOTALL)), {})
    found, _, *rest = capsys.readouterr().out.splitlines()
    assert [found, *rest] == ["Ana is allergic to peanuts", "deleted", "2", "{'text': 'Ana is vegetarian'}"]


def test_values_keep_their_types(ana):
    moment, metadata = datetime(2025, 3, 1, 12, 0, 0, 7, UTC), {"snake_case": 2**70, "none": None}
    (result,) = ana.add_batch([{"content": "note", "occurred_at": moment, "metadata": metadata}])
    memory = ana.get(result.id)
    assert (memory.occurred_at, memory.metadata, memory.user_id) == (moment, metadata, "ana")
    assert [m.id for m in ana.list_memories(as_of=moment)] == [memory.id]
    assert ana.evaluate([{"query": "note", "expected_ids": [memory.id]}], k=1).recall_at_k == 1


@pytest.mark.parametrize("name", ["bot::room::7", "a/b", "x+y@example.test", "a b", "a.b", "..", "a/close", "50%?#"])
def test_any_id_round_trips(ana, name):
    user = ana.scoped(user_id=name)
    user.add("hello there", type="message", run_id=name)
    assert user.get_run(name).run_id == user.close_run(name, "success").run_id == name
    assert [(m.user_id, m.run_id) for m in user.list_memories(run_id=name)] == [(name, name)]


def test_the_results_of_a_delete(admin, ana):
    memory = ana.add("note").id
    ana.share(memory, "workspace")
    hold = admin.create_hold(user_id="ana")
    assert (ana.delete(memory, user_id="ben"), ana.delete(memory)) == ("forbidden", "blocked")
    admin.delete_hold(hold.id)
    assert (ana.delete(memory, cascade=True), ana.delete(memory)) == ("deleted", "not_found")


def test_errors_are_typed(ana):
    with pytest.raises(sdk.InvalidArgument, match="content"):
        ana.add("")
    with pytest.raises(sdk.InvalidArgument, match="surrogate"):
        ana.add("half \ud83d")
    with pytest.raises(sdk.Unprocessable, match="not_wider"):
        ana.share(ana.add("note").id, "private")
    with pytest.raises(sdk.Forbidden):
        ana.consolidate()
    with pytest.raises(sdk.Unauthenticated):
        sdk.Memoranda(api_key="wrong").create_workspace("w")


def test_an_erasure_names_its_subject(ana):
    ana.add("note")
    with pytest.raises(sdk.MemorandaError):
        ana.erase()
    assert ana.erase(user_id="ana", dry_run=True).count == 1


class LosesFirstReply(httpx.HTTPTransport):
    """Each change reaches the service, but its first reply does not come back."""

    lost = None

    def handle_request(self, request):
        response = super().handle_request(request)
        if request.method == "GET" or request is self.lost:
            return response
        self.lost = request
        response.close()
        raise httpx.ReadError("the connection broke")


def test_a_lost_reply_is_retried_safely(workspace_id):
    client = sdk.Memoranda(workspace_id=workspace_id, http_client=httpx.Client(transport=LosesFirstReply()))
    memory = client.add("hello", type="message", run_id="r")
    with pytest.raises(sdk.Unavailable):
        client.update(memory.id, "goodbye")
    assert [(m.id, m.version) for m in client.list_memories()] == [(memory.id, 2)]
    assert client.delete(memory.id) == "deleted"


def test_lists_and_the_feed_are_iterators(ana):
    ids = [result.id for result in ana.add_batch([{"content": f"note {n}"} for n in range(5)])]
    assert [memory.id for memory in ana.list_memories(limit=2)] == ids
    tail = ana.tail_changes(poll_seconds=0.01)
    assert [change.memory_id for change in islice(tail, 5)] == ids
    later = ana.add("later").id
    assert next(tail).memory_id == later


def test_an_export_imports_elsewhere(admin, ana):
    texts = [f"line\u2028{n} " + "x" * 60_000 for n in range(2)]
    ana.add_batch([{"content": text} for text in texts])
    lines, target = list(ana.export_memories()), admin.scoped(workspace_id=admin.create_workspace("copy").id)
    assert (target.import_memories(lines).imported, target.import_memories(lines).skipped) == (2, 2)
    assert [memory.content for memory in target.list_memories(user_id="ana")] == texts


def test_a_delivery_is_verified(admin):
    deliveries = queue.Queue()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            deliveries.put((self.rfile.read(int(self.headers["Content-Length"])), self.headers))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        secret = admin.create_webhook(f"http://127.0.0.1:{server.server_port}/").secret
        memory = admin.add("note")
        body, headers = deliveries.get(timeout=30)
    assert sdk.verify_webhook(secret, body, headers).data.memory_id == memory.id
    with pytest.raises(sdk.WebhookVerificationError):
        sdk.verify_webhook(secret, body + b" ", headers)


def test_the_asynchronous_client(workspace_id):
    async def use():
        async with sdk.AsyncMemoranda(workspace_id=workspace_id, user_id="ana") as ana:
            tea, _ = await asyncio.gather(ana.add("likes tea"), ana.add("owns a bicycle"))
            assert (await ana.search("tea"))[0].memory.id == tea.id
            assert len([line async for line in ana.export_memories()]) == 2
            assert await ana.delete(tea.id) == "deleted"
            assert [change.action async for change in ana.list_changes(limit=1)] == ["create", "create", "delete"]

    asyncio.run(use())
