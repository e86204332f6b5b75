"""Floods, costly bodies and slow clients."""

import asyncio
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
import uvicorn
from starlette.responses import Response

from memoranda_gateway import connections
from memoranda_gateway.incoming import SMALL_BODY
from memoranda_gateway.mcp.endpoint import MAX_MESSAGE_BYTES
from memoranda_gateway.rest.large_bodies import LARGE_BODY
from memoranda_gateway.services import MAX_CALLS
from tests.gateway.processes import send_raw, status_of
from tests.gateway.test_resilience import answered, head
from tests.support.waiting import eventually

COSTLY = {"content": "a", "metadata": {"a": [[]] * 1_000_000}}


def test_a_flood_is_shed_in_bounded_memory(own_gateway, relay, ana):
    gateway = own_gateway(memory=relay.address)
    process, body = psutil.Process(gateway.process.pid), json.dumps({**ana.scope, "query": ""}).encode().ljust(16_000)
    start = head(ana, "POST /v1/memory/search", f"Content-Length: {len(body)}")
    relay.flowing.clear()
    waiting = [send_raw(gateway.port, start, body) for _ in range(MAX_CALLS + 1)]
    eventually(lambda: answered(waiting) == 1, 60)
    before = process.memory_info().rss
    assert {status_of(send_raw(gateway.port, start, body)) for _ in range(400)} == {503}
    assert process.memory_info().rss - before < 400 * len(body) / 2
    relay.flowing.set()
    assert set(map(status_of, waiting)) == {400, 503}
    gateway.serving(ana).add("Served again")


@pytest.mark.parametrize("path", ["/v1/memory", "/mcp"])
def test_a_wrong_key_is_refused_before_its_large_body_has_arrived(stack, path):
    start = [f"POST {path} HTTP/1.1", "Authorization: Bearer wrong", f"Content-Length: {MAX_MESSAGE_BYTES}"]
    assert status_of(send_raw(stack.port, start, b" " * (SMALL_BODY + 1))) == 401


def test_a_large_body_counts_once_against_a_rate_limit(admin):
    limited, text = admin.new_key("write", requestsPerMinute=2).within(userId="ana"), "word " * SMALL_BODY
    assert [limited.request("POST", "/v1/memory", content=text).status_code for _ in range(3)] == [400, 400, 429]


def test_a_costly_body_is_read_outside_the_gateways_process(own_gateway, ana):
    gateway = own_gateway()
    caller, process = gateway.serving(ana), psutil.Process(gateway.process.pid)
    assert "metadata is larger" in caller.post("/v1/memory", 400, **COSTLY)["detail"]
    (reader,) = process.children()
    before = [each.cpu_times().user for each in (process, reader)]
    assert "did you mean tags?" in caller.post("/v1/memory", 400, **COSTLY, tag=[])["detail"]
    assert process.cpu_times().user - before[0] < (reader.cpu_times().user - before[1]) / 2

    reader.suspend()
    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(caller.request, "POST", "/v1/memory", **COSTLY)
        caller.add("Others go on")
        reader.kill()
        assert stuck.result().status_code in (400, 503)  # 400 if it came after the kill
    filler = {"filler": "é" * 5000}
    stored = caller.add_batch({"content": f"Note {n}", "metadata": filler} for n in range(LARGE_BODY // 20_000))
    assert caller.read(stored[-1])["metadata"] == filler

    (reader,) = process.children()
    gateway.process.kill()
    eventually(lambda: not reader.is_running() or reader.status() == psutil.STATUS_ZOMBIE)


WHOLE = b"GET / HTTP/1.1\r\nHost: test\r\n\r\n"
UPGRADE = b"GET / HTTP/1.1\r\nHost: test\r\nUpgrade: h2c\r\n"


@pytest.mark.parametrize(
    ("answered_first", "begun"),
    [(b"", b""), (b"", WHOLE[:-2]), (b"", UPGRADE), (WHOLE, WHOLE[:-2]), (UPGRADE + b"\r\n", WHOLE[:-2])],
    ids=["silent", "first", "upgrade", "second", "after an upgrade"],
)
def test_slow_headers_are_cut_off_and_a_slow_answer_is_not(monkeypatch, answered_first, begun):
    monkeypatch.setattr(connections, "HEAD_SECONDS", 0.2)

    async def slow_app(scope, receive, send):
        await asyncio.sleep(0.3)
        await Response(status_code=204)(scope, receive, send)

    async def drip(writer):
        writer.write(begun)
        while begun and not writer.is_closing():
            await asyncio.sleep(0.05)
            writer.write(b"More: headers\r\n")

    async def talk():
        config = uvicorn.Config(slow_app, ws="none", log_config=None, timeout_keep_alive=600)
        state, listener = uvicorn.server.ServerState(), socket.create_server(("127.0.0.1", 0))
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        writer.write(answered_first)  # before the server accepts, so that it is never late
        loop = asyncio.get_running_loop()
        async with await loop.create_server(lambda: connections.HttpProtocol(config, state, {}), sock=listener):
            if answered_first:
                assert b" 204 " in await reader.readuntil(b"\r\n\r\n")
            dripping = asyncio.create_task(drip(writer))
            with suppress(ConnectionError):
                assert await asyncio.wait_for(reader.read(), 20) == b""
            writer.close()
            await dripping

    asyncio.run(talk())
