"""What a real API server makes of the chart."""

import pytest

from tests.chart.helm import CHART, PRODUCTION, SERVICES, container_of, objects_in, pods_in

WORKLOADS = {*SERVICES, "migrate", "compact", "test"}


def admitted(namespace, pod):
    """Pod Security enforces only on pods, so each template is offered as one."""
    spec = pod["spec"]
    claims = {mount["name"] for mount in container_of(pod)["volumeMounts"]} - {each["name"] for each in spec["volumes"]}
    volumes = spec["volumes"] + [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]
    body = {"metadata": {"name": "offered"}, "spec": spec | {"volumes": volumes}}
    return namespace.http.post(namespace.path("Pod"), json=body, params={"dryRun": "All", "fieldValidation": "Strict"})


def installed_pods(namespace, *values):
    output = namespace.helm("install", "memoranda", CHART, values=values)
    manifests = namespace.helm("get", "manifest", "memoranda") + namespace.helm("get", "hooks", "memoranda")
    return output, pods_in(objects_in(manifests))


@pytest.mark.parametrize(
    ("values", "stores"), [({}, {"postgres", "qdrant", "nats"}), (PRODUCTION, set())], ids=["trial", "production"]
)
def test_every_pod_is_admitted_as_restricted(namespace, values, stores):
    output, pods = installed_pods(namespace, values)
    assert "Warning" not in output
    assert set(pods) == WORKLOADS | stores
    for pod in pods.values():
        reply = admitted(namespace, pod)
        assert reply.status_code == 201, reply.text


def test_a_pod_that_may_run_as_root_is_refused(namespace):
    as_root = {"podSecurityContext": {"runAsNonRoot": False, "runAsUser": 0}}
    output, pods = installed_pods(namespace, {"workloads": {"feed": as_root}})
    assert "PodSecurity" in output
    refusal = admitted(namespace, pods["feed"])
    assert refusal.status_code == 403
    assert "violates PodSecurity" in refusal.text
    assert admitted(namespace, pods["evals"]).status_code == 201


def test_secrets_outlive_upgrades_and_each_upgrade_migrates(namespace):
    def job():
        (only,) = namespace.all("Job")
        return only["metadata"]["name"], container_of(only["spec"]["template"])["image"]

    namespace.helm("install", "memoranda", CHART)
    secrets, (first, _) = namespace.secret("memoranda-generated"), job()
    assert len(set(secrets.values())) == len(secrets)

    namespace.helm("upgrade", "memoranda", CHART, "--set", "image.tag=0.2.0")
    second, image = job()
    assert second != first
    assert image == "memoranda:0.2.0"
    assert namespace.secret("memoranda-generated") == secrets

    namespace.helm("rollback", "memoranda")
    assert job()[1] == "memoranda:0.1.0"
    assert namespace.secret("memoranda-generated") == secrets

    namespace.helm("uninstall", "memoranda")
    namespace.helm("install", "memoranda", CHART)
    assert namespace.secret("memoranda-generated") == secrets


def test_the_longest_release_name_fits_every_object(namespace):
    namespace.helm("install", "r" * 53, CHART)
    assert len(namespace.all("Deployment")) == len(SERVICES)
