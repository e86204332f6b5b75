"""Asking whether a key is a good one, before work is spent on its request."""

from memoranda_common.errors import ApiError
from memoranda_gateway.rest.routes import route_of


async def check_key(authorization: tuple[str, str]) -> None:
    """Raise unless the memory service knows the key. What the key may do is left to the request itself."""
    rpc = route_of("GetMemory").rpc
    try:
        await rpc.call(rpc.request({}), (authorization, ("memoranda-check-key", "1")))
    except ApiError as error:
        if error.code == "unauthenticated" or error.transient:
            raise
