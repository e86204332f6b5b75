"""What is timed. Each request is prepared through REST, and its fields are in the order of the SDKs' arguments."""

import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from benchmarks.growth import load, questions, sentence
from tests.support.caller import Caller

Fields = dict[str, Any]


class Scenario(NamedTuple):
    name: str
    rpc: str
    method: str  # of the Python SDK
    samples: int
    prepare: Callable[[], Fields]


def scenarios(user: Caller) -> Iterator[Scenario]:
    rng, asked = random.Random(0), questions()
    ids = load(user, range(1000))

    def text() -> str:
        return f"{sentence(rng)} on day {rng.randrange(10**6)}"

    def long_text() -> str:
        return ". ".join(text() for _ in range(2000))[:65_536]

    yield Scenario("get", "GetMemory", "get", 60, lambda: {"id": rng.choice(ids)})
    yield Scenario("search", "SearchMemories", "search", 60, lambda: {"query": next(asked)})
    yield Scenario("context", "GetContext", "context", 60, lambda: {"query": next(asked)})
    yield Scenario("add", "AddMemory", "add", 60, lambda: {"content": text()})
    yield Scenario("update", "UpdateMemory", "update", 30, lambda: {"id": rng.choice(ids), "content": text()})
    yield Scenario("explain", "ExplainMemory", "explain", 30, lambda: {"id": rng.choice(ids)})
    yield Scenario(
        "supersede", "SupersedeMemory", "supersede", 15, lambda: {"id": user.add(text()), "supersededBy": ids[0]}
    )
    yield Scenario("delete", "DeleteMemory", "delete", 15, lambda: {"id": user.add(text())})

    yield Scenario("add 64 KiB", "AddMemory", "add", 1, lambda: {"content": long_text()})
    long = user.add(long_text())
    yield Scenario("get 64 KiB", "GetMemory", "get", 20, lambda: {"id": long})
    yield Scenario(
        "batch of 500", "AddMemories", "add_batch", 1, lambda: {"items": [{"content": text()} for _ in range(500)]}
    )
    linked = user.add(text(), derivedFrom=ids)
    yield Scenario("explain 1,000 links", "ExplainMemory", "explain", 10, lambda: {"id": linked})
    for _ in range(20):
        user.add_batch({"content": sentence(rng), "type": "message", "runId": "long"} for _ in range(500))
    user.post("/v1/runs/long/close", outcome="success")
    yield Scenario("read a run of 10,000", "GetRun", "get_run", 10, lambda: {"runId": "long"})
    yield Scenario("search beside that run", "SearchMemories", "search", 30, lambda: {"query": next(asked)})
