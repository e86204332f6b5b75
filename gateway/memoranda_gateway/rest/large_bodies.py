"""Reading a large body in a process of its own.

Four MiB of tiny JSON values take up to a second to parse, much of it without letting go of the GIL, so a thread would
hold up every other caller too.
"""

import anyio
from anyio import to_process
from google.protobuf.message import Message

from memoranda_common.errors import ApiError
from memoranda_gateway.incoming import Headers
from memoranda_gateway.rest.requests import message_of
from memoranda_gateway.rest.routes import Route, route_of

LARGE_BODY = 256 * 1024
_ONE_AT_A_TIME = anyio.CapacityLimiter(1)


async def read_aside(route: Route, path: dict[str, bytes], query: bytes, headers: Headers, body: bytes) -> Message:
    try:
        accepted, data = await to_process.run_sync(
            _read, route.rpc.method.name, path, query, headers, body, limiter=_ONE_AT_A_TIME
        )
    except anyio.BrokenWorkerProcess:
        raise ApiError("unavailable", "the process that reads large bodies stopped; try again") from None
    if not accepted:
        raise ApiError.from_bytes(data)
    return route.rpc.request({}).FromString(data)


def _read(rpc: str, path: dict[str, bytes], query: bytes, headers: Headers, body: bytes) -> tuple[bool, bytes]:
    try:
        return True, message_of(route_of(rpc), path, query, headers, body).SerializeToString()
    except ApiError as error:
        return False, error.to_bytes()
