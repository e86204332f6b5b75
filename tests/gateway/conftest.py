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
    """Starts further gateways before the shared services. `memory="HOST:PORT"` replaces that address."""
    with ExitStack() as cleanup:

        def start(variables=None, **addresses):
            return cleanup.enter_context(GatewayProcess(stack.credentials["grpc"] | addresses, variables or {}))

        yield start
