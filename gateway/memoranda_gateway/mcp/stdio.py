"""The tools on standard input and output. Each call is relayed to a gateway's `/mcp`, which does the work."""

from typing import Any

import httpx2
import mcp_types as types
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.stdio import stdio_server
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from memoranda_common.errors import ApiError
from memoranda_gateway import problems
from memoranda_gateway.mcp import protocol
from memoranda_gateway.services import DEFAULT_DEADLINE


async def serve(endpoint: str, key: str) -> None:
    http = httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {key}"},
        timeout=2 * DEFAULT_DEADLINE,
        event_hooks={"response": [_raise_problem]},
    )

    async def relay(context: protocol.Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        # This version of the protocol has no handshake, so a client for each call is free and outlasts any restart.
        transport = streamable_http_client(endpoint, http_client=http)
        try:
            async with Client(transport, mode=MODERN_PROTOCOL_VERSIONS[-1], validate_tool_results=False) as client:
                return await client.call_tool(params.name, params.arguments)
        except ExceptionGroup as group:
            raise _cause(group) from None

    server = protocol.server(relay)
    async with http, stdio_server() as (requests, replies):
        await server.run(requests, replies, server.create_initialization_options())


async def _raise_problem(response: httpx2.Response) -> None:
    if response.headers.get("content-type") == problems.MEDIA_TYPE:
        await response.aread()
        problem = response.json()
        raise ApiError(problem["code"], problem["detail"])


def _cause(error: Any) -> ApiError:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ApiError):
        return error
    return ApiError("unavailable", f"Memoranda did not answer ({type(error).__name__}); check that it is running")
