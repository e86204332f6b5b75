"""What can be told from the manifests alone."""

import re

import pytest

from tests.chart.helm import CHART, PRODUCTION, SERVICES, container_of, of_kind, pods_in

ENDPOINTS = {
    "llm": {"url": "https://llm.example.com/v1", "model": "small", "existingSecret": "llm"},
    "embedder": {"url": "http://embedder.ai.svc:8000/v1", "model": "small", "existingSecret": "embedder"},
    "telemetry": {"otlp": {"endpoint": "http://collector.ai.svc:4317"}},
    "webhooks": {"allowNetworks": ["10.1.0.0/16"]},
}


@pytest.fixture(scope="module")
def trial(helm):
    return helm.render()


@pytest.fixture(scope="module")
def production(helm):
    return helm.render(PRODUCTION, ENDPOINTS)


@pytest.mark.parametrize("values", [{}, PRODUCTION], ids=["trial", "production"])
def test_lint(helm, values):
    assert "0 chart(s) failed" in helm.run("lint", "--strict", CHART, values=[values])


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"replicas": 3}, "replicas"),
        ({"workloads": {"memory": {"replica": 3}}}, "replica"),
        ({"tls": {"mode": "on"}}, "mutual"),
        ({"tls": {"mode": "mutual"}}, "tls.existingSecret is required"),
        ({"trial": {"enabled": False}}, "is required when trial.enabled is false"),
        ({"postgres": {"existingSecret": "db"}}, "ledger.existingSecret is required"),
        ({"postgres": {"existingSecret": "db"}, "ledger": {"existingSecret": "db"}}, "a database of its own"),
        ({"llm": {"url": "https://llm.example.com"}}, "llm.model is required"),
        ({"embedder": {"model": "other/model"}}, "--build-arg EMBEDDER"),
        ({"ingress": {"enabled": True}}, "ingress.host is required"),
    ],
)
def test_a_mistake_in_the_values_is_named(helm, values, complaint):
    assert complaint in helm.run("template", CHART, values=[values], status=1)


def test_every_service_has_replicas_and_a_disruption_budget(trial):
    assert {name: each["spec"]["replicas"] for name, each in of_kind(trial, "Deployment").items()} == dict.fromkeys(
        SERVICES, 2
    )
    assert set(of_kind(trial, "PodDisruptionBudget")) == set(SERVICES)
    assert all(container_of(pod)["resources"]["limits"]["memory"] for pod in pods_in(trial).values())


def test_an_autoscaler_owns_the_count_of_replicas(production):
    unset = {name for name, each in of_kind(production, "Deployment").items() if "replicas" not in each["spec"]}
    assert unset == set(of_kind(production, "HorizontalPodAutoscaler")) == {"gateway", "memory"}


def test_a_workload_overrides_the_defaults(helm):
    feed = {"replicas": 0, "disruptionBudget": {"enabled": False}, "env": [{"name": "A", "value": "own"}]}
    shared = [{"name": "A", "value": "shared"}, {"name": "MEMORANDA_LISTEN", "value": "0.0.0.0:1"}]
    objects = helm.render({"defaults": {"env": shared}, "workloads": {"feed": feed}})
    assert of_kind(objects, "Deployment")["feed"]["spec"]["replicas"] == 0
    assert set(of_kind(objects, "PodDisruptionBudget")) == set(SERVICES) - {"feed"}
    env = container_of(pods_in(objects)["feed"])["env"]
    assert [each["value"] for each in env if each["name"] in ("A", "MEMORANDA_LISTEN")] == ["0.0.0.0:1", "own"]


def test_with_an_existing_secret_every_rendering_is_the_same(helm):
    values = {"auth": {"existingSecret": "mine"}}
    objects = helm.render(values)
    assert objects == helm.render(values)
    assert not of_kind(objects, "Secret")


def test_each_workload_gets_only_its_own_secrets(production):
    def secrets(pod):
        return {
            each["name"].removeprefix("MEMORANDA_") for each in container_of(pod)["env"] if "secretKey" in str(each)
        }

    assert {name: secrets(pod) for name, pod in pods_in(production).items()} == {
        "gateway": set(),
        "memory": {
            "INTERNAL_SECRET",
            "OPERATOR_KEY",
            "DATABASE_URL",
            "QDRANT_API_KEY",
            "LLM_API_KEY",
            "EMBEDDER_API_KEY",
        },
        "erasure": {"INTERNAL_SECRET", "LEDGER_URL"},
        "feed": {"INTERNAL_SECRET", "DATABASE_URL", "NATS_URL"},
        "evals": {"INTERNAL_SECRET"},
        "migrate": {"DATABASE_URL", "LEDGER_URL"},
        "compact": {"INTERNAL_SECRET", "DATABASE_URL", "LEDGER_URL"},
        "test": {"OPERATOR_KEY"},
    }
    assert not any(pod["spec"]["automountServiceAccountToken"] for pod in pods_in(production).values())


def test_only_servers_hold_the_private_key_of_one_way_tls(helm):
    pods = pods_in(helm.render({"tls": {"mode": "server", "existingSecret": "tls"}}))
    assert {name for name, pod in pods.items() if "tls.key" in str(pod)} == set(SERVICES) - {"gateway"}


def test_network_policies_allow_exactly_the_hops_that_pods_are_told_of(trial):
    pods, policies = pods_in(trial), of_kind(trial, "NetworkPolicy")

    def allows(owner, direction, side, peer):
        port = container_of(pods[peer if side == "to" else owner]).get("ports", [{}])[0].get("containerPort")
        selector = {"podSelector": policies[peer]["spec"]["podSelector"]}
        return any(
            {"port": port} in rule.get("ports", [{"port": port}]) and selector in rule.get(side, [selector])
            for rule in policies[owner]["spec"].get(direction, [])
        )

    assert set(policies) == set(pods)
    for name, policy in policies.items():
        assert policy["spec"]["podSelector"]["matchLabels"].items() <= pods[name]["metadata"]["labels"].items()
        told = set(re.findall(r"memoranda-(\w+)\.ai\.svc", str(container_of(pods[name])["env"])))
        assert {peer for peer in pods if allows(name, "egress", "to", peer)} == told
        assert {peer for peer in pods if allows(peer, "ingress", "from", name)} == told | {"gateway"}


def test_egress_to_the_outside_goes_only_to_those_who_need_it(production):
    rules = {name: each["spec"]["egress"] for name, each in of_kind(production, "NetworkPolicy").items()}
    open_ports = {
        name: {port["port"] for rule in own if "to" not in rule for port in rule["ports"]} - {53}
        for name, own in rules.items()
    }
    assert open_ports == {
        "gateway": {4317},
        "memory": {5432, 6334, 443, 8000, 4317},
        "erasure": {5432, 4317},
        "feed": {5432, 4222, 4317},
        "evals": {4317},
        "migrate": {5432},
        "compact": {5432},
        "test": set(),
    }
    assert {name for name, own in rules.items() if "ipBlock" in str(own)} == {"feed"}
    assert {"ipBlock": {"cidr": "10.1.0.0/16"}} in [peer for rule in rules["feed"] for peer in rule.get("to", [])]
