"""Two releases, installed with `--wait` and running on this machine."""

import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx

from memoranda_cli.stack.postgres import program
from memoranda_memory.index.embedding.model_files import ensure_model
from tests.chart.certificates import Authority
from tests.chart.helm import CHART, PRODUCTION, SERVICES, finished, of_kind, pod_of
from tests.chart.node import Node, Pod
from tests.index.local_qdrant import LocalQdrant
from tests.support.caller import Caller
from tests.support.servers import NatsServer
from tests.support.waiting import eventually

WAIT = ("--wait", "--wait-for-jobs", "--timeout", "4m")


@dataclass
class Release:
    node: Node
    notes: str

    def pod(self, name):
        return self.node.replicas(name)[0]

    @property
    def url(self):
        return f"http://{self.pod('gateway').address}:{self.pod('gateway').port('http')}"

    def new_user(self):
        operator = Caller(httpx.Client(base_url=self.url, trust_env=False, timeout=30), self.operator_key)
        admin = Caller(operator.http, operator.post("/v1/tenants", name="tenant")["apiKey"])
        return admin.new_workspace().within(userId="ana")

    @property
    def operator_key(self):
        return self.pod("memory").env["MEMORANDA_OPERATOR_KEY"]


def created(namespace, kind):
    """Waits for Helm to make the one object of this kind."""
    (only,) = eventually(lambda: namespace.all(kind), 120)
    return only


def install(node, *values, start_stores=lambda: None):
    """`helm install --wait`. The stores come last, as they may in a cluster."""
    ensure_model()  # which the image holds, so the pods may not download it
    helm = node.namespace.start_helm("install", "memoranda", CHART, *WAIT, values=values)
    with helm, ExitStack() as cleanup:
        cleanup.callback(helm.kill)
        job = created(node.namespace, "Job")
        deployments = node.namespace.all("Deployment")
        for workload in (job, *deployments):
            node.run(workload)
        start_stores()
        node.await_success(job)
        assert helm.poll() is None
        for deployment in deployments:
            node.await_ready(deployment)
        return Release(node, finished(helm))


@contextmanager
def trial_release(node, postgres):
    """No values. Postgres is this machine's, set up by the chart's script; Qdrant is its client's local mode."""
    qdrant = LocalQdrant().start()
    node.elsewhere = {"postgres": f"127.0.0.1:{postgres.port}", "qdrant": "127.0.0.1"}
    node.overrides = {"MEMORANDA_QDRANT_GRPC_PORT": str(qdrant.port)}

    def start_stores():
        stores = of_kind(node.namespace.all("StatefulSet"), "StatefulSet")
        node.run(stores["nats"])
        memory = node.replicas("memory")[0]
        assert memory.env["MEMORANDA_QDRANT_GRPC_PORT"] == str(Pod(node, pod_of(stores["qdrant"]), "").port("client"))
        eventually(lambda: memory.passes("livenessProbe"), 120)
        assert not memory.passes("readinessProbe")
        database = Pod(node, pod_of(stores["postgres"]), "")
        (script,) = database.mounts["/docker-entrypoint-initdb.d"].iterdir()
        psql = [program("psql"), postgres.url("postgres"), "--set=ON_ERROR_STOP=1", "--file", script]
        subprocess.run(psql, env=database.env, check=True)
        # Postgres reads the chart's arguments, and prints one setting instead of starting.
        check = [program("postgres"), "-C", "wal_recycle", "-D", postgres.folder.cluster]
        assert subprocess.check_output([*check, *database.container["args"][1:]]) == b"off\n"
        for store in stores.values():
            node.await_ready(store)

    with ExitStack() as cleanup:
        cleanup.callback(qdrant.stop)
        cleanup.callback(node.close)
        yield install(node, start_stores=start_stores)


@contextmanager
def production_release(node, new_database, collector):
    """The production values: existing Secrets and mutual TLS. One replica each, to be quick."""
    with ExitStack() as cleanup:
        qdrant, bus = LocalQdrant().start(), NatsServer(node.folder / "nats").start()
        cleanup.callback(qdrant.stop)
        cleanup.callback(bus.stop)
        cleanup.callback(node.close)
        secrets = {
            "auth": {"operator-key": "an operator's key", "internal-secret": "the services' secret"},
            "postgres": {"url": new_database()},
            "ledger": {"url": new_database()},
            "qdrant": {"api-key": "a key"},
            "nats": {"url": bus.url},
            "tls": Authority().issue(*map(node.address, SERVICES)),
        }
        for name, data in secrets.items():
            node.namespace.create("Secret", PRODUCTION[name]["existingSecret"], stringData=data)
        here = {
            "qdrant": {"url": qdrant.url, "grpcPort": qdrant.port},
            "nats": {"streamReplicas": 1},
            "defaults": {"replicas": 1, "env": [{"name": "OTEL_METRIC_EXPORT_INTERVAL", "value": "5000"}]},
            "telemetry": {
                "alerts": {"quarantineSize": 0},
                "otlp": {"endpoint": collector, "protocol": "http/protobuf"},
            },
        }
        yield install(node, PRODUCTION, here)
