import pytest

from tests.chart.cluster import api_server
from tests.chart.helm import Helm


@pytest.fixture(scope="session")
def helm(tmp_path_factory):
    """Helm with no cluster at all."""
    kubeconfig = tmp_path_factory.mktemp("helm") / "kubeconfig"
    kubeconfig.touch(0o600)
    return Helm(kubeconfig)


@pytest.fixture(scope="package")
def new_namespace(tmp_path_factory):
    with api_server(tmp_path_factory.mktemp("cluster")) as make:
        yield make


@pytest.fixture
def namespace(new_namespace):
    return new_namespace()
