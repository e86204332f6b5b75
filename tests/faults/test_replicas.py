"""A graceful restart of one replica of two, under load, fails no request. The client retries nothing."""

import socket
import subprocess
from contextlib import contextmanager

import httpx
import pytest

from tests.faults.load import Load, client_of
from tests.support.stack import COMMAND, free_port
from tests.support.waiting import eventually


@contextmanager
def replica(stack, name, port, metrics_port):
    """One more of a service, which listens but may not have started. It is stopped by SIGTERM."""
    environment = stack.process(name).environ() | {
        "MEMORANDA_LISTEN": f"127.0.0.1:{port}",
        "OTEL_METRICS_EXPORTER": "prometheus",
        "OTEL_EXPORTER_PROMETHEUS_HOST": "127.0.0.1",
        "OTEL_EXPORTER_PROMETHEUS_PORT": str(metrics_port),
    }
    with subprocess.Popen([COMMAND, "serve", name], env=environment) as process:
        try:
            eventually(lambda: listens(port), 120)
            yield
        finally:
            process.terminate()
    assert process.returncode == 0


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def has_served(metrics_port):
    return 'code="ok"' in httpx.get(f"http://127.0.0.1:{metrics_port}/metrics", trust_env=False, timeout=60).text


def serve_for_a_while(load):
    for _ in range(6):  # longer than a channel's pause between attempts to connect
        load.await_service(60)


def assert_nothing_failed(load):
    assert load.take_answers().keys() == {"ok"}
    assert load.audit() == []


@pytest.mark.parametrize(("name", "database"), [("feed", "database"), ("erasure", "ledger")])
def test_a_service_replica_starts_and_stops_unnoticed(stack, app, own_gateway, name, database):
    port, metrics_port = free_port(), free_port()
    gateway = own_gateway(**{name: f"ipv4:{stack.credentials['grpc'][name]},127.0.0.1:{port}"})
    load = Load(gateway.serving(app))
    with load.running(), getattr(stack, database)() as holder:
        holder.execute(f"begin; lock table {name}.migrations")  # which holds the replica in its start-up
        with replica(stack, name, port, metrics_port):
            serve_for_a_while(load)
            holder.execute("rollback")
            eventually(lambda: has_served(metrics_port), 60)
        load.await_service()
    assert_nothing_failed(load)


def test_a_gateway_stops_unnoticed_behind_a_load_balancer(app, own_gateway):
    leaving, load = own_gateway({"MEMORANDA_DRAIN_SECONDS": "5"}), Load(app)
    staying = load.gateways
    load.gateways = [*staying, client_of(str(leaving.http.base_url))]
    with load.running():
        leaving.process.terminate()
        eventually(lambda: leaving.http.get("/readyz").status_code == 503)
        load.gateways = staying
        assert leaving.process.wait(60) == 0
        joining = own_gateway()  # it returns as soon as /readyz says so
        load.gateways = [client_of(str(joining.http.base_url))]
        load.await_service()
    assert_nothing_failed(load)
