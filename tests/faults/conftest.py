from tests.gateway.conftest import own_gateway, relay

__all__ = ["own_gateway", "relay"]
