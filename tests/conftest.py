from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from memoranda_cli.stack.folder import DataFolder
from memoranda_cli.stack.postgres import running_alone
from tests.support.residue import marker
from tests.support.servers import NatsServer
from tests.support.stack import Stack, temporary_stack

settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


@pytest.fixture(scope="session", autouse=True)
def same_examples_in_any_order():
    """Hypothesis also draws constants from the modules imported so far, which differ with the tests that ran before."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(providers, "is_local_module_file", lambda path: False)
        yield


@pytest.fixture(scope="session")
def stack():
    """The stack that most tests share. They keep apart by workspace, and must not stop any of it."""
    with temporary_stack(
        MEMORANDA_WEBHOOK_ALLOW_NETWORKS="127.0.0.1/32",
        MEMORANDA_CONSOLIDATION_DELAY_SECONDS="86400",  # or it would set in during a slow run, and not in a quick one
    ) as shared:
        yield shared


@pytest.fixture
def own_stack(tmp_path):
    """Makes stacks that the test may break: `own_stack(MEMORANDA_X="...")`, or `own_stack(start=False)`."""
    with ExitStack() as cleanup:

        def make(start=True, **variables):
            made = Stack(tmp_path / marker(), **variables)
            cleanup.callback(made.discard)
            return made.start() if start else made

        yield make


@pytest.fixture
def admin(stack):
    """The tenant's admin, in a new workspace."""
    return stack.new_workspace()


@pytest.fixture
def app(admin):
    """An application's key for that workspace. It cannot curate or promote, and names no subject."""
    return admin.new_key("read", "write", "delete", "share")


@pytest.fixture
def ana(app):
    return app.within(userId="ana")


@pytest.fixture
def ben(app):
    return app.within(userId="ben")


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with running_alone(DataFolder(tmp_path_factory.mktemp("postgres"))) as server:
        yield server


@pytest.fixture(scope="session")
def new_database(postgres):
    """Makes empty databases, and returns the URL of each."""

    def make():
        name = marker()
        postgres.create_database(name)
        return postgres.url(name)

    return make


@pytest.fixture
def postgres_url(new_database):
    return new_database()


@pytest.fixture
def nats_server(tmp_path):
    server = NatsServer(tmp_path / "nats").start()
    yield server
    server.stop()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """The cause of a 500 is in the services' output, so a failure shows its end."""
    report = yield
    if report.failed and (shared := getattr(item, "funcargs", {}).get("stack")):
        report.sections.append(("The stack's last output", shared.logs()[-3000:]))
    return report
