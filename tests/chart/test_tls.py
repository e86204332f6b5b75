"""One-way TLS, and mistakes in the settings. Mutual TLS runs in test_running.py."""

import asyncio

import grpc
import pytest
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from memoranda_common.rpc import tls
from memoranda_common.rpc.channels import open_channel
from memoranda_common.rpc.server import ACCEPTING
from tests.chart.certificates import Authority
from tests.support.stack import free_port

VARIABLES = {
    "ca.crt": "MEMORANDA_TLS_CA_FILE",
    "tls.crt": "MEMORANDA_TLS_CERT_FILE",
    "tls.key": "MEMORANDA_TLS_KEY_FILE",
}


@pytest.fixture
def configure(monkeypatch, tmp_path):
    def apply(mode, files):
        monkeypatch.setenv("MEMORANDA_TLS", mode)
        for name, variable in VARIABLES.items():
            (tmp_path / name).write_text(files.get(name, ""))
            monkeypatch.setenv(variable, str(tmp_path / name) if name in files else "")

    return apply


@pytest.mark.parametrize(
    ("certified_name", "trusted", "answer"),
    [("127.0.0.1", True, "OK"), ("127.0.0.1", False, "UNAVAILABLE"), ("other.example", True, "UNAVAILABLE")],
)
def test_a_client_checks_the_server(configure, certified_name, trusted, answer):
    authority, address = Authority(), f"127.0.0.1:{free_port()}"

    async def call():
        configure("server", authority.issue(certified_name))
        server = grpc.aio.server()
        status = health.aio.HealthServicer()
        await status.set(ACCEPTING, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(status, server)
        tls.add_port(server, address)
        await server.start()
        configure("server", {"ca.crt": (authority if trusted else Authority()).pem})
        async with open_channel(address) as channel:
            code = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=20).code()
        await server.stop(None)
        return code.name

    assert asyncio.run(call()) == answer


@pytest.mark.parametrize(
    ("mode", "changed", "complaint"),
    [
        ("", {}, "MEMORANDA_TLS must be server or mutual"),
        ("on", {}, "MEMORANDA_TLS is not valid"),
        ("mutual", {"tls.key": None}, "MEMORANDA_TLS_KEY_FILE must be set"),
        ("mutual", {"tls.key": Authority().issue("other.example")["tls.key"]}, "Cannot use MEMORANDA_TLS_CERT_FILE"),
        ("server", {"ca.crt": "not a certificate"}, "Cannot use MEMORANDA_TLS_CA_FILE"),
    ],
    ids=["files without a mode", "unknown mode", "no key", "another's key", "bad authority"],
)
def test_a_mistake_stops_the_process_and_is_named(configure, mode, changed, complaint):
    files = Authority().issue("127.0.0.1") | changed
    configure(mode, {name: text for name, text in files.items() if text})
    with pytest.raises(SystemExit, match=complaint):
        tls.client_credentials()
