"""One Prometheus endpoint for the whole local stack, whose processes cannot share the port."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPException

import click
from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector

from memoranda_cli.stack import ports

SCRAPE_SECONDS = 1.5  # for each service, so that five hung ones stay within Prometheus's own limit of 10


class _AllServices(Collector):
    """Each service's samples under a `service` label, and `memoranda_up` to say which answered."""

    def __init__(self, service_ports: Mapping[str, int]) -> None:
        self._ports = service_ports

    def collect(self) -> Iterator[Metric]:
        up = Metric("memoranda_up", "Whether the service answered this scrape", "gauge")
        families = {up.name: up}
        for service, port in self._ports.items():
            text = _scrape(port)
            up.add_sample(up.name, {"service": service}, text is not None)
            for family in text_string_to_metric_families(text or ""):
                merged = families.setdefault(family.name, Metric(family.name, family.documentation, family.type))
                for sample in family.samples:
                    merged.add_sample(sample.name, sample.labels | {"service": service}, sample.value)
        yield from families.values()


def serve_metrics_of(services: list[str], held: ExitStack) -> dict[str, dict[str, str]]:
    """Serve at the standard address until `held` closes. Returns the variables that move each service off it."""
    host = os.environ.get("OTEL_EXPORTER_PROMETHEUS_HOST") or "localhost"
    port = os.environ.get("OTEL_EXPORTER_PROMETHEUS_PORT") or "9464"
    own_ports, registry = ports.reserve(services, {}, held), CollectorRegistry()
    registry.register(_AllServices(own_ports))
    try:
        server, _ = start_http_server(int(port), host, registry)
    except (OSError, ValueError, OverflowError) as error:
        cause = f"Metrics cannot be served at {host}:{port} ({error})."
        raise click.ClickException(f"{cause} Set OTEL_EXPORTER_PROMETHEUS_HOST or _PORT.") from None
    held.callback(server.server_close)
    held.callback(server.shutdown)
    return {
        service: {"OTEL_EXPORTER_PROMETHEUS_HOST": ports.HOST, "OTEL_EXPORTER_PROMETHEUS_PORT": str(own)}
        for service, own in own_ports.items()
    }


def _scrape(port: int) -> str | None:
    try:
        with closing(HTTPConnection(ports.HOST, port, timeout=SCRAPE_SECONDS)) as service:
            service.request("GET", "/metrics")
            return service.getresponse().read().decode()
    except (OSError, HTTPException):
        return None
