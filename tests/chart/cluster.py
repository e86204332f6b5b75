"""A real kube-apiserver and etcd on loopback. They admit and store objects; nothing schedules or runs them."""

import base64
import json
import secrets
import ssl
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import httpx

from tests.chart.certificates import Authority
from tests.chart.helm import Helm
from tests.support.servers import tool
from tests.support.stack import free_port
from tests.support.waiting import eventually

GROUPS = {"Deployment": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "CronJob": "batch/v1"}


class Namespace:
    """One that enforces the `restricted` Pod Security level."""

    def __init__(self, http, helm):
        self.name = f"test-{secrets.token_hex(4)}"
        self.http, self._helm = http, helm
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        http.post("/api/v1/namespaces", json={"metadata": {"name": self.name, "labels": labels}}).raise_for_status()
        self.create("ServiceAccount", "default")

    def helm(self, *arguments, **options):
        return self._helm.run("--namespace", self.name, *arguments, **options)

    def start_helm(self, *arguments, **options):
        return self._helm.start("--namespace", self.name, *arguments, **options)

    def path(self, kind):
        group = f"apis/{GROUPS[kind]}" if kind in GROUPS else "api/v1"
        return f"/{group}/namespaces/{self.name}/{kind.lower()}s"

    def all(self, *kinds):
        return [each | {"kind": kind} for kind in kinds for each in self.http.get(self.path(kind)).json()["items"]]

    def get(self, kind, name):
        return self.http.get(f"{self.path(kind)}/{name}").raise_for_status().json()

    def create(self, kind, name, **fields):
        self.http.post(self.path(kind), json={"metadata": {"name": name}, **fields}).raise_for_status()

    def secret(self, name):
        return {key: base64.b64decode(value).decode() for key, value in self.get("Secret", name)["data"].items()}

    def report(self, thing, **status):
        path = f"{self.path(thing['kind'])}/{thing['metadata']['name']}/status"
        reply = self.http.patch(path, json={"status": status}, headers={"Content-Type": "application/merge-patch+json"})
        assert reply.is_success, reply.text


@contextmanager
def api_server(folder):
    """Yields a maker of namespaces."""
    token, port = secrets.token_hex(), free_port()
    url, etcd, peer = f"https://127.0.0.1:{port}", *(f"http://127.0.0.1:{free_port()}" for _ in range(2))
    authority = Authority()
    for name, text in (authority.issue("127.0.0.1") | {"tokens": f"{token},admin,1,system:masters"}).items():
        (folder / name).write_text(text)
    with ExitStack() as cleanup:

        def start(program, *flags, **options):
            command = [tool(program), *flags, *(f"--{key.replace('_', '-')}={value}" for key, value in options.items())]
            log = cleanup.enter_context((folder / f"{program}.log").open("w"))
            process = cleanup.enter_context(subprocess.Popen(command, cwd=folder, env={}, stdout=log, stderr=log))
            cleanup.callback(process.kill)

        start("etcd", "--unsafe-no-fsync", listen_client_urls=etcd, advertise_client_urls=etcd, listen_peer_urls=peer)
        start(
            "kube-apiserver",
            etcd_servers=etcd,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            endpoint_reconciler_type="none",
            secure_port=port,
            tls_cert_file="tls.crt",
            tls_private_key_file="tls.key",
            token_auth_file="tokens",
            authorization_mode="RBAC",
            service_account_issuer=url,
            service_account_key_file="tls.key",
            service_account_signing_key_file="tls.key",
            service_cluster_ip_range="10.96.0.0/16",
        )
        trust, headers = ssl.create_default_context(cadata=authority.pem), {"Authorization": f"Bearer {token}"}
        http = httpx.Client(base_url=url, headers=headers, verify=trust, trust_env=False, timeout=30)
        cleanup.enter_context(http)
        eventually(lambda: _is_ready(http), 120)
        for kind in ("PodMonitor", "PrometheusRule"):
            _define(http, kind)
        helm = Helm(_kubeconfig(folder, url, token))
        yield lambda: Namespace(http, helm)


def _is_ready(http):
    with suppress(httpx.TransportError):
        return http.get("/readyz").is_success


def _kubeconfig(folder, url, token):
    config = {
        "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": "ca.crt"}}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "kubeconfig").write_text(json.dumps(config))
    return folder / "kubeconfig"


def _define(http, kind):
    """The Prometheus Operator's kind, without its schema."""
    group, plural = "monitoring.coreos.com", f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    definition = {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}
    http.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", json=definition).raise_for_status()
    eventually(lambda: _is_discovered(http, plural))


def _is_discovered(http, plural):
    """Helm knows a kind only once the server lists it."""
    aggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
    return f'"{plural}"' in http.get("/apis", headers={"Accept": aggregated}).text
