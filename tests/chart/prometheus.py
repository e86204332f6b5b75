"""A real Prometheus that scrapes a node's pods as the chart's PodMonitor asks, and loads the chart's rules."""

import json
import subprocess
from contextlib import contextmanager, suppress

import httpx

from tests.support.servers import tool
from tests.support.stack import free_port
from tests.support.waiting import eventually


@contextmanager
def scraping(node, monitor, rules):
    """Yields a function that asks Prometheus's API."""
    (endpoint,), address = monitor["spec"]["podMetricsEndpoints"], f"127.0.0.1:{free_port()}"
    targets = [
        {
            "targets": [f"{pod.address}:{port['containerPort']}"],
            "labels": {"namespace": node.namespace.name, "container": pod.container["name"]},
        }
        for pod in node.pods
        for port in pod.container.get("ports", [])
        if port["name"] == endpoint["port"] and monitor["spec"]["selector"]["matchLabels"].items() <= pod.labels.items()
    ]
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": ["rules.yml"],
        "scrape_configs": [{"job_name": "{namespace}/{name}".format(**monitor["metadata"]), "static_configs": targets}],
    }
    (node.folder / "prometheus.yml").write_text(json.dumps(config))
    (node.folder / "rules.yml").write_text(json.dumps(rules["spec"]))
    command = [tool("prometheus"), f"--web.listen-address={address}", "--log.level=error"]

    def ask(path, **parameters):
        assert server.poll() is None
        with suppress(httpx.TransportError):
            reply = node.http.get(f"http://{address}/api/v1/{path}", params=parameters)
            return reply.is_success and reply.json()["data"]

    with subprocess.Popen(command, cwd=node.folder, env={}) as server:
        try:
            eventually(lambda: ask("rules"), 60)
            yield ask
        finally:
            server.kill()
