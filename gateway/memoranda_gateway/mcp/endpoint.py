"""`/mcp`: streamable HTTP, with the same key and the same limits as REST."""

import asyncio
from importlib import import_module

import msgspec
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memoranda_gateway import problems
from memoranda_gateway.incoming import Body, authorization, headers_of
from memoranda_gateway.keys import check_key
from memoranda_gateway.mcp.calls import Connection

MAX_MESSAGE_BYTES = 512 * 1024  # the SDK parses on the event loop, and a tool takes one memory of 64 KiB at most


class McpEndpoint:
    def __init__(self) -> None:
        self._loading = asyncio.Lock()
        self._transport: ASGIApp | None = None
        self._running: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = headers_of(scope)
        connection = Connection.of(headers, scope["query_string"])
        if scope["method"] != "POST":  # without sessions there is no stream to open and none to end
            await problems.no_route(["POST"])(scope, receive, send)
            return
        with Body(headers, receive, MAX_MESSAGE_BYTES) as body:
            data = await body.read()
            unread: list[Message] = [{"type": "http.request", "body": data}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            if not _is_tool_call(data):  # a tool's own RPC checks the key
                await check_key(authorization(headers))
            transport = self._transport or await self._load()
            await transport({**scope, "state": {"connection": connection}}, replay, send)

    async def _load(self) -> ASGIApp:
        async with self._loading:
            if self._transport is None:
                protocol = await asyncio.to_thread(import_module, "memoranda_gateway.mcp.protocol")
                manager, started = protocol.http_transport(), asyncio.Event()

                async def run() -> None:
                    async with manager.run():
                        started.set()
                        await asyncio.Future()

                self._running = asyncio.create_task(run())
                await started.wait()
                self._transport = manager.handle_request
            return self._transport


class _Envelope(msgspec.Struct):
    method: str


def _is_tool_call(data: bytes) -> bool:
    try:
        return msgspec.json.decode(data, type=_Envelope).method == "tools/call"
    except (ValueError, RecursionError):
        return False
