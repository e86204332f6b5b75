from contextlib import ExitStack

import pytest

from tests.gateway.processes import GatewayProcess, Relay


@pytest.fixture
def relay(stack):
    """A link to the shared memory service that the test may stall or cut."""
    with Relay(stack.credentials["grpc"]["memory"]) as link:
        yield link


@pytest.fixture
def own_gateway(stack):
    """Starts further gateways before the shared services. `memory="HOST:PORT"` replaces an address."""
    with ExitStack() as cleanup:
        yield lambda **addresses: cleanup.enter_context(GatewayProcess(stack.credentials["grpc"] | addresses))
