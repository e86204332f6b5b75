"""Helm, on this project's chart, with a kubeconfig and a home of its own."""

import json
import subprocess
from pathlib import Path

import yaml

from tests.support.servers import tool

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy" / "helm" / "memoranda"
PRODUCTION = yaml.safe_load((CHART / "values-production.yaml").read_text())
SERVICES = ("memory", "erasure", "feed", "evals", "gateway")


class Helm:
    def __init__(self, kubeconfig):
        self.kubeconfig = kubeconfig

    def start(self, *arguments, values=()):
        """Later `values` override earlier ones."""
        command = [tool("helm"), "--kubeconfig", self.kubeconfig, *arguments]
        for number, each in enumerate(values):
            file = self.kubeconfig.with_name(f"values-{number}.json")
            file.write_text(json.dumps(each))
            command += ["--values", file]
        home = {"HOME": str(self.kubeconfig.parent)}
        return subprocess.Popen(command, env=home, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def run(self, *arguments, values=(), status=0):
        return finished(self.start(*arguments, values=values), status)

    def render(self, *values, release="memoranda"):
        return objects_in(self.run("template", release, CHART, "--namespace", "ai", values=values))


def finished(process, status=0):
    output, _ = process.communicate(timeout=120)
    assert process.returncode == status, output
    return output


def objects_in(text):
    return [each for each in yaml.load_all(text, yaml.CSafeLoader) if each]


def component(thing):
    return thing["metadata"]["labels"]["app.kubernetes.io/component"]


def of_kind(objects, kind):
    return {component(each): each for each in objects if each["kind"] == kind}


def pod_of(workload):
    """The metadata and spec of the pods that an object makes, or None if it makes none."""
    if workload["kind"] == "Pod":
        return workload
    spec = workload.get("spec", {})
    return spec.get("jobTemplate", {}).get("spec", spec).get("template")


def pods_in(objects):
    return {component(pod): pod for each in objects if (pod := pod_of(each))}


def container_of(pod):
    (container,) = pod["spec"]["containers"]
    return container
