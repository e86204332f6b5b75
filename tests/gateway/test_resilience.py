"""Oversized requests, overload, a service that fails midway, and stopping."""

import json
import select
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from memoranda_common.rpc.annotations import MAX_REQUEST_BYTES
from memoranda_gateway.incoming import MAX_HELD_BYTES
from memoranda_gateway.services import MAX_CALLS
from tests.gateway.processes import send_raw, status_of
from tests.support.stack import COMMAND
from tests.support.waiting import eventually


def head(caller, line, *headers):
    return [f"{line} HTTP/1.1", f"Authorization: Bearer {caller.key}", *headers]


def answered(connections):
    poll = select.poll()
    for connection in connections:
        poll.register(connection, select.POLLIN)
    return len(poll.poll(0))


@pytest.mark.parametrize("path", ["/v1/memory", "/mcp"])
def test_an_oversized_body_is_refused_before_it_is_sent(stack, app, path):
    assert status_of(send_raw(stack.port, head(app, f"POST {path}", f"Content-Length: {MAX_REQUEST_BYTES + 1}"))) == 413


def test_an_endless_chunked_body_is_refused_at_the_limit(stack, app):
    chunks = (b"100000\r\n" + b" " * 2**20 + b"\r\n") * 5  # and never the last one
    assert status_of(send_raw(stack.port, head(app, "POST /v1/memory", "Transfer-Encoding: chunked"), chunks)) == 413


def test_endless_headers_are_refused(stack):
    with socket.create_connection(("127.0.0.1", stack.port), timeout=20) as connection, pytest.raises(ConnectionError):
        connection.sendall(b"GET /healthz HTTP/1.1\r\nFiller: ")
        for _ in range(32):
            connection.sendall(b"x" * 2**20)


def test_large_bodies_are_shed_while_small_ones_pass(own_gateway, ana):
    gateway = own_gateway()
    start, room = (
        head(ana, "POST /v1/memory", f"Content-Length: {MAX_REQUEST_BYTES}"),
        MAX_HELD_BYTES // MAX_REQUEST_BYTES,
    )
    uploads = [send_raw(gateway.port, start, b" " * (MAX_REQUEST_BYTES - 1)) for _ in range(room + 4)]
    eventually(lambda: answered(uploads) >= 4)
    gateway.serving(ana).add("A small write")
    for upload in uploads:
        upload.sendall(b" ")
    assert set(map(status_of, uploads)) == {400, 503}
    gateway.serving(ana).post("/v1/memory", 400, content="x" * 2**21)  # not 503: the room is free again


def test_calls_to_a_hung_service_are_shed_and_others_go_on(own_gateway, relay, ana):
    gateway = own_gateway(memory=relay.address)
    caller = gateway.serving(ana)
    caller.listed()  # so that the key is cached, and the calls do not all look it up at once
    relay.flowing.clear()
    waiting = [send_raw(gateway.port, head(ana, "GET /v1/memory")) for _ in range(MAX_CALLS + 10)]
    eventually(lambda: answered(waiting) == 10)
    shed = caller.request("GET", "/v1/memory")
    assert (shed.status_code, shed.json()["code"], shed.headers["retry-after"]) == (503, "unavailable", "1")
    assert caller.changes() == []
    eventually(lambda: gateway.http.get("/readyz").json()["unready"] == ["memory"], 10)
    assert gateway.http.get("/healthz").status_code == 200
    relay.flowing.set()
    assert sorted(map(status_of, waiting)) == [200] * MAX_CALLS + [503] * 10
    assert caller.listed() == []


def test_an_export_that_fails_midway_cannot_pass_for_a_whole_one(own_gateway, relay, ana):
    ana.add_batch({"content": f"Note {number}", "metadata": {"filler": "x" * 10_000}} for number in range(30))
    gateway, received = own_gateway(memory=relay.address), b""
    relay.bytes_left = 200_000
    export = gateway.http.stream("GET", "/v1/export", params=ana.scope, headers={"Authorization": f"Bearer {ana.key}"})
    with pytest.raises(httpx.RemoteProtocolError), export as reply:
        for chunk in reply.iter_bytes():
            received += chunk
            relay.cut.set()  # not before the reply has begun, or it would be a plain 503
    *memories, last = map(json.loads, received.splitlines())
    assert 0 < len(memories) < 30
    assert last["error"]["code"] == "unavailable"


def test_sigterm_lets_a_request_finish(own_gateway, relay, ana):
    gateway = own_gateway(memory=relay.address)
    relay.flowing.clear()
    with ThreadPoolExecutor() as pool:
        write = pool.submit(gateway.serving(ana).add, "Written during the stop")
        eventually(ana.listed)
        gateway.process.terminate()
        with pytest.raises(subprocess.TimeoutExpired):
            gateway.process.wait(0.6)
        relay.flowing.set()
        assert [write.result()] == ana.listed()
    assert gateway.process.wait(60) == 0


def test_busy_connections_are_told_to_close_before_the_stop(own_gateway, ana):
    gateway = own_gateway({"MEMORANDA_DRAIN_SECONDS": "5"})
    caller = gateway.serving(ana)
    caller.listed()
    gateway.process.terminate()
    while (reply := caller.request("GET", "/v1/memory")).headers.get("connection") != "close":
        assert reply.status_code == 200
    assert reply.status_code == 200
    assert gateway.process.wait(60) == 0


def test_a_port_in_use_is_an_error(own_gateway):
    second = subprocess.run(
        [COMMAND, "serve", "gateway"], env=own_gateway().environment, capture_output=True, text=True
    )
    assert second.returncode != 0
    assert "address already in use" in second.stderr.lower()
