"""The two systems that are called over REST, through one light client."""

import json
import threading
from collections.abc import Sequence
from http.client import HTTPConnection
from typing import Any

from benchmarks.locomo import Item
from benchmarks.peers.workload import as_text, label_of, labelled


class Client(threading.local):
    """One kept-alive connection for each thread. The client shares the cores, so it should use little of them."""

    def __init__(self, port: int, **headers: str) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=300)
        self._headers = headers | {"Content-Type": "application/json"}

    def post(self, path: str, **fields: object) -> Any:
        self._connection.request("POST", path, json.dumps(fields).encode(), self._headers)
        reply = self._connection.getresponse()
        body = reply.read()
        if reply.status >= 300:
            raise RuntimeError(f"{path} answered {reply.status}: {body[:500]!r}")
        return json.loads(body)


class Memoranda:
    """The key is bound to the workspace."""

    def __init__(self, port: int, key: str) -> None:
        self._client = Client(port, Authorization=f"Bearer {key}")
        self._turns: dict[str, Item] = {}

    def write(self, user: str, turn: Item) -> None:
        self._turns[self._client.post("/v1/memory", userId=user, **turn.fields)["id"]] = turn

    def write_batch(self, user: str, turns: Sequence[Item]) -> None:
        results = self._client.post("/v1/memory/batch", userId=user, items=[turn.fields for turn in turns])["results"]
        self._turns.update(zip((result["id"] for result in results), turns, strict=True))

    def search(self, user: str, query: str) -> list[Item]:
        results = self._client.post("/v1/memory/search", userId=user, query=query)["results"]
        return [self._turns[result["memory"]["id"]] for result in results]


class Hindsight:
    def __init__(self, port: int) -> None:
        self._client = Client(port)

    def write(self, user: str, turn: Item) -> None:
        self.write_batch(user, [turn])

    def write_batch(self, user: str, turns: Sequence[Item]) -> None:
        items = [
            {"content": as_text(turn), "timestamp": turn.fields["occurredAt"], "document_id": label_of(turn)}
            for turn in turns
        ]
        self._client.post(f"/v1/default/banks/{user}/memories", items=items)

    def search(self, user: str, query: str) -> list[Item]:
        # It cuts by tokens, not by count. This many hold ten turns and keep its reply small.
        results = self._client.post(f"/v1/default/banks/{user}/memories/recall", query=query, max_tokens=1024)[
            "results"
        ]
        return [labelled(result["document_id"]) for result in results[:10]]
