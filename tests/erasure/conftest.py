import pytest

from tests.support.servers import NatsServer
from tests.support.stack import temporary_stack


@pytest.fixture(scope="session")
def breakable_stack(tmp_path_factory):
    nats = NatsServer(tmp_path_factory.mktemp("nats")).start()
    try:
        with temporary_stack(MEMORANDA_NATS_URL=nats.url) as stack:
            yield stack
    finally:
        nats.stop()


@pytest.fixture
def breakable(breakable_stack):
    """A stack on a real NATS that the erasure tests take turns to break. Each must leave it working."""
    yield breakable_stack
    breakable_stack.await_ready(60)
