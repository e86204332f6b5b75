"""The one handler of every REST route."""

from opentelemetry.trace import SpanKind
from starlette.types import ASGIApp, Receive, Scope, Send

from memoranda_common.telemetry import metrics, tracing
from memoranda_gateway import problems
from memoranda_gateway.incoming import Body, Headers, headers_of, traceparent
from memoranda_gateway.rest.large_bodies import LARGE_BODY, read_aside
from memoranda_gateway.rest.replies import JsonLines, response_to
from memoranda_gateway.rest.requests import message_of, metadata_of
from memoranda_gateway.rest.routes import Route, Router


class RestEndpoint:
    def __init__(self) -> None:
        self._router = Router()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (found := self._router.find(scope["method"], scope["raw_path"])) is None:
            await problems.no_route(self._router.verbs(scope["raw_path"]))(scope, receive, send)
            return
        route, path = found
        headers = headers_of(scope)
        with (
            tracing.span(f"{route.verb} {route.template}", SpanKind.SERVER, traceparent(headers)),
            metrics.timed(route.rpc.method.name),
        ):
            response = await _answer(route, path, scope["query_string"], headers, receive)
            await response(scope, receive, send)


async def _answer(route: Route, path: dict[str, bytes], query: bytes, headers: Headers, receive: Receive) -> ASGIApp:
    metadata = metadata_of(route, headers)
    with Body(headers, receive) as body:
        parts = route, path, query, headers, await body.read()
        request = await read_aside(*parts) if len(parts[-1]) > LARGE_BODY else message_of(*parts)
        if route.rpc.method.server_streaming:
            replies = route.rpc.stream(request, metadata)
            return JsonLines(await anext(replies, None), replies)  # a refusal comes before the status is sent
        return response_to(route, await route.rpc.call(request, metadata), headers)
