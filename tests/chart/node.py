"""Plays the kubelet and the controllers: runs a namespace's workloads as local processes, and reports their status.

Each pod has a loopback address of its own, so its ports are the chart's. Only names and paths are translated: a
Service's name to its pods' addresses, 0.0.0.0 to the pod's address, and mount paths to folders.
"""

import os
import random
import re
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import grpc
import httpx
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.chart.helm import component, container_of, finished, pod_of
from tests.support.servers import tool
from tests.support.waiting import eventually

PROGRAMS = Path(sys.executable).parent
# What the image sets, with this machine's copy of the model.
IMAGE = {name: os.environ[name] for name in ("HOME", "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME") if name in os.environ}
IMAGE |= {"HF_HUB_OFFLINE": "1", "PYTHONUNBUFFERED": "1"}
COMPONENTS = ("gateway", "memory", "erasure", "feed", "evals", "migrate", "compact", "test", "nats")


class Pod:
    def __init__(self, node, template, address):
        self.address, self.name, self.labels = address, component(template), template["metadata"]["labels"]
        self._node, self._spec, self.container = node, template["spec"], container_of(template)
        self.folder = node.folder / f"{self.name}-{random.getrandbits(32):x}"
        self.folder.mkdir()
        self.log = self.folder / "log"
        self.mounts = {mount["mountPath"]: self._mount(mount["name"]) for mount in self.container["volumeMounts"]}
        self.env = {}
        for variable in self.container["env"]:
            self.env[variable["name"]] = self._value(variable)

    def start(self):
        with self.log.open("w") as log:
            self.process = self._spawn([self._local(word) for word in self.container["command"]], log)
        return self

    def exec(self, *command):
        return finished(self._spawn(command, subprocess.PIPE))

    def port(self, name):
        return next(each["containerPort"] for each in self.container["ports"] if name in each.values())

    def passes(self, name):
        """As the kubelet probes: in plaintext, at the pod's address."""
        assert self.process.poll() is None, f"{self.name} ended:\n{self.log.read_text()}"
        probe = self.container[name]
        with suppress(grpc.RpcError, httpx.TransportError):
            if get := probe.get("httpGet"):
                return self.http_get(get["port"], get["path"]).is_success
            target = f"{self.address}:{self.port(probe['grpc']['port'])}"
            with grpc.insecure_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:
                request = health_pb2.HealthCheckRequest(service=probe["grpc"].get("service"))
                reply = health_pb2_grpc.HealthStub(channel).Check(request, probe["timeoutSeconds"])
                return reply.status == health_pb2.HealthCheckResponse.SERVING
        return False

    def is_ready(self):
        return all(self.passes(name) for name in ("startupProbe", "readinessProbe") if name in self.container)

    def http_get(self, port, path):
        return self._node.http.get(f"http://{self.address}:{self.port(port)}{path}")

    def _spawn(self, command, output):
        name, *arguments = command
        program = PROGRAMS / name if (PROGRAMS / name).exists() else tool(name)
        env = IMAGE | self.env | self._node.overrides
        return subprocess.Popen(
            [program, *arguments], env=env, cwd=self.folder, stdout=output, stderr=output, text=True
        )

    def _mount(self, name):
        folder, namespace = self.folder / name, self._node.namespace
        folder.mkdir()
        volume = next((each for each in self._spec["volumes"] if each["name"] == name), {})
        files = {}
        if source := volume.get("secret"):
            held = namespace.secret(source["secretName"])
            files = {item["path"]: held[item["key"]] for item in source["items"]}
        elif source := volume.get("configMap"):
            files = namespace.get("ConfigMap", source["name"])["data"]
        for path, text in files.items():
            (folder / path).write_text(text)
        return folder

    def _value(self, variable):
        source = variable.get("valueFrom", {})
        if reference := source.get("secretKeyRef"):
            return self._node.namespace.secret(reference["name"])[reference["key"]]
        return self.folder.name if "fieldRef" in source else self._local(variable["value"])

    def _local(self, text):
        for path, folder in self.mounts.items():
            if text.startswith(path):
                return f"{folder}{text.removeprefix(path)}"
        text = re.sub(r"\$\((\w+)\)", lambda reference: self.env[reference[1]], text)
        return self._node.resolved(text.replace("0.0.0.0", self.address))


class Node:
    def __init__(self, namespace, folder):
        self.namespace, self.folder = namespace, folder
        self.http = httpx.Client(trust_env=False, timeout=30)
        self.pods = []
        self.elsewhere = {}  # component: host and port of a server that stands in for its pod
        self.overrides = {}  # variables that name such a server's port
        self._network = f"127.{random.randrange(64, 128)}.{random.randrange(256)}"

    def address(self, name, replica=0):
        return f"{self._network}.{10 * COMPONENTS.index(name) + replica + 1}"

    def replicas(self, name):
        return [pod for pod in self.pods if pod.name == name]

    def run(self, workload):
        count = workload["spec"].get("replicas", 1)
        pods = [Pod(self, pod_of(workload), self.address(component(workload), each)) for each in range(count)]
        self.pods += [pod.start() for pod in pods]
        return pods

    def resolved(self, text):
        """Cluster DNS and kube-proxy. A name or port that no Service has is an error."""

        def resolve(found):
            scheme, name, port = found.groups()
            service = self.namespace.get("Service", name)["spec"]
            (exposed,) = service["ports"]
            assert port in (None, str(exposed["port"]))
            (workload,) = (
                each
                for each in self.namespace.all("Deployment", "StatefulSet")
                if service["selector"].items() <= pod_of(each)["metadata"]["labels"].items()
            )
            ports = {each["name"]: each["containerPort"] for each in container_of(pod_of(workload))["ports"]}
            target, count = ports[exposed["targetPort"]], workload["spec"]["replicas"]
            if outside := self.elsewhere.get(component(workload)):
                return outside
            addresses = [f"{self.address(component(workload), each)}:{target}" for each in range(count)]
            if service["clusterIP"] == "None" and count > 1:
                return "ipv4:" + ",".join(addresses)
            return (scheme or "") + addresses[0]

        return re.sub(rf"(dns:///)?([\w-]+)\.{self.namespace.name}\.svc\.cluster\.local(?::(\d+))?", resolve, text)

    def await_ready(self, workload):
        for pod in self.replicas(component(workload)):
            eventually(pod.is_ready, 120)
        counts = dict.fromkeys(("replicas", "readyReplicas", "updatedReplicas"), workload["spec"]["replicas"])
        counts["availableReplicas" if workload["kind"] == "Deployment" else "currentReplicas"] = counts["replicas"]
        conditions = _true("Available", "Progressing", reason="NewReplicaSetAvailable")
        generation = workload["metadata"]["generation"]
        self.namespace.report(workload, observedGeneration=generation, conditions=conditions, **counts)

    def await_success(self, workload):
        """Of a Job, a Pod or a CronJob's pod. Returns its output."""
        pod = self.replicas(component(workload))[-1]
        assert pod.process.wait(120) == 0, pod.log.read_text()
        if workload["kind"] == "Job":
            now = datetime.now(UTC).isoformat()
            conditions = _true("SuccessCriteriaMet", "Complete")
            self.namespace.report(workload, succeeded=1, startTime=now, completionTime=now, conditions=conditions)
        elif workload["kind"] == "Pod":
            self.namespace.report(workload, phase="Succeeded")
        return pod.log.read_text()

    def close(self):
        for pod in self.pods:
            pod.process.kill()
            pod.process.wait()
        self.http.close()


def _true(*kinds, **fields):
    return [{"type": kind, "status": "True", **fields} for kind in kinds]
