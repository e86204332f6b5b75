"""The tools as a server of the official SDK. Importing the SDK takes a second, so nothing imports this at start-up."""

import logging
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp.shared.exceptions import MCPError
from opentelemetry.trace import SpanKind

from memoranda_common import json_objects
from memoranda_common.errors import ApiError
from memoranda_common.telemetry import metrics, tracing
from memoranda_gateway.mcp.calls import Binding, bindings
from memoranda_gateway.mcp.tools import INSTRUCTIONS

log = logging.getLogger(__name__)
logging.getLogger("mcp").setLevel(logging.CRITICAL)  # its warnings quote the messages that they are about

Context = ServerRequestContext[Any, Any]
CallTool = Callable[[Context, types.CallToolRequestParams], Awaitable[types.CallToolResult]]


def server(call_tool: CallTool) -> Server[Any]:
    tools = {name: _definition(binding) for name, binding in bindings().items()}

    async def list_tools(context: Context, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(tools.values()))

    async def call_known_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in tools:
            raise MCPError(types.INVALID_PARAMS, f"no such tool; there are {', '.join(tools)}")
        try:
            return await call_tool(context, params)
        except ApiError as error:
            return _refusal(error)
        except Exception:
            log.exception("%s failed", params.name)
            return _refusal(ApiError("internal", "the tool failed; the server's log has the cause"))

    made: Server[Any] = Server(
        "memoranda",
        version=version("memoranda"),
        instructions=INSTRUCTIONS,
        get_tool_input_schema=lambda name: tools[name].input_schema if name in tools else None,
        on_list_tools=list_tools,
        on_call_tool=call_known_tool,
    )
    made.middleware.clear()  # the SDK's own spans quote the caller's method, tool name and request id
    return made


def http_transport() -> StreamableHTTPSessionManager:
    # Any host name will do: a page that rebinds DNS to reach this port still has no key.
    any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return StreamableHTTPSessionManager(
        server(_call_rpc), json_response=True, stateless=True, security_settings=any_host
    )


async def _call_rpc(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    request: Any = context.request
    binding, connection = bindings()[params.name], request.state.connection
    with tracing.span(f"MCP {params.name}", SpanKind.SERVER, connection.traceparent), metrics.timed(binding.tool.rpc):
        reply = await binding.call(params.arguments or {}, connection)
    return types.CallToolResult(content=[types.TextContent(text=json_objects.render(reply))], structured_content=reply)


def _refusal(error: ApiError) -> types.CallToolResult:
    facts = "".join(f" ({name}: {value})" for name, value in error.facts.items())
    return types.CallToolResult(content=[types.TextContent(text=f"{error.code}: {error.detail}{facts}")], is_error=True)


def _definition(binding: Binding) -> types.Tool:
    tool = binding.tool
    return types.Tool(
        name=tool.name,
        title=tool.name.replace("_", " ").capitalize(),
        description=tool.description,
        input_schema=binding.input_schema(),
        output_schema=binding.output_schema(),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect == "reads", destructive_hint=tool.effect == "destroys", open_world_hint=False
        ),
    )
