import json

import pytest
from aiohttp import web

from tests.support.receiver import receiving
from tests.support.servers import NatsServer
from tests.support.stack import temporary_stack
from tests.support.waiting import eventually
from tests.telemetry.collector import collecting


@pytest.fixture(scope="session")
def collector():
    with collecting() as running:
        yield running


@pytest.fixture(scope="session")
def llm():
    """An OpenAI-compatible endpoint that restates each entry of the last request."""

    async def restate():
        said = json.loads(json.loads(endpoint.received[-1].body)["messages"][-1]["content"])
        facts = [{"type": "fact", "content": f"Noted: {e['text']}", "sources": [n]} for n, e in enumerate(said)]
        return web.json_response({"choices": [{"message": {"content": json.dumps({"memories": facts})}}]})

    with receiving() as endpoint:
        endpoint.otherwise = restate
        yield endpoint


@pytest.fixture(scope="session")
def breakable_stack(tmp_path_factory, collector, llm):
    nats = NatsServer(tmp_path_factory.mktemp("nats")).start()
    try:
        with temporary_stack(
            MEMORANDA_NATS_URL=nats.url,
            MEMORANDA_LLM_URL=llm.url,
            MEMORANDA_LLM_MODEL="small",
            OTEL_EXPORTER_OTLP_ENDPOINT=collector.url,
            OTEL_BSP_SCHEDULE_DELAY="200",
        ) as stack:
            yield stack
    finally:
        nats.stop()


@pytest.fixture
def breakable(breakable_stack):
    """A stack on a real NATS that the erasure tests take turns to break. Each must leave it working."""
    yield breakable_stack
    breakable_stack.await_ready(60)
    workspace = breakable_stack.new_workspace()
    eventually(lambda: workspace.request("POST", "/v1/memory/search", query="is the index repaired?").is_success)
