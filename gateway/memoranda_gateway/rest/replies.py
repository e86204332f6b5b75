"""From an RPC's reply to an HTTP response."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from memoranda_common.errors import ApiError
from memoranda_gateway import problems
from memoranda_gateway.codec.writing import Document, encode
from memoranda_gateway.incoming import Headers
from memoranda_gateway.rest.routes import JSON_LINES, Route

# A cache would be one more copy of a memory, out of erasure's reach.
_HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}


def response_to(route: Route, reply: Document, request_headers: Headers) -> Response:
    status, headers = route.status_of(reply), _HEADERS
    if route.etag:
        etag = f'"{reply[route.etag]}"'
        headers = headers | {"etag": etag}
        if route.is_conditional and _is_among(etag, request_headers.get(b"if-none-match", b"")):
            status = 304
    if status in (204, 304):
        return Response(None, status, headers)
    return Response(encode(reply), status, headers, "application/json")


def _is_among(etag: str, if_none_match: bytes) -> bool:
    tags = {tag.strip().removeprefix("W/") for tag in if_none_match.decode("latin-1").split(",")}
    return etag in tags or tags == {"*"}


class JsonLines:
    """A stream of replies, one a line. If it fails midway, the last line is the problem and the response is cut off."""

    def __init__(self, first: Document | None, rest: AsyncGenerator[Document, None]) -> None:
        self._first, self._rest = first, rest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._rest), asyncio.TaskGroup() as tasks:
            sending = tasks.create_task(self._send_all(send))
            leaving = tasks.create_task(_await_disconnect(receive))
            await asyncio.wait((sending, leaving), return_when=asyncio.FIRST_COMPLETED)
            sending.cancel()
            leaving.cancel()

    async def _send_all(self, send: Send) -> None:
        async def send_line(document: Document) -> None:
            await send({"type": "http.response.body", "body": encode(document) + b"\n", "more_body": True})

        headers = [(name.encode(), value.encode()) for name, value in (_HEADERS | {"content-type": JSON_LINES}).items()]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        try:
            if self._first is not None:
                await send_line(self._first)
            async for document in self._rest:
                await send_line(document)
        except ApiError as error:
            await send_line({"error": problems.document(error)})  # the server drops a response that is left open
        else:
            await send({"type": "http.response.body", "body": b""})


async def _await_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
