"""The gateway as an ASGI application."""

import logging
from collections.abc import Awaitable, Callable

from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import Receive, Scope, Send

from memoranda_common.errors import ApiError
from memoranda_gateway import console_files, openapi, problems
from memoranda_gateway.mcp.endpoint import McpEndpoint
from memoranda_gateway.rest.endpoint import RestEndpoint
from memoranda_gateway.services import unready_services

log = logging.getLogger(__name__)


class Gateway:
    def __init__(self) -> None:
        self.draining = False
        self._rest = RestEndpoint()
        self._mcp = McpEndpoint()
        self._pages: dict[str, Callable[[], Awaitable[Response]]] = {
            "/": _home,
            "/healthz": _health,
            "/readyz": self._readiness,
            "/openapi.json": _openapi,
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._dispatch(scope, receive, send)
        except ApiError as error:
            await problems.refusal(error)(scope, receive, send)
        except Exception:
            log.exception("a request failed")
            await problems.refusal(ApiError("internal", "the gateway failed; its log has the cause"))(
                scope, receive, send
            )

    async def _dispatch(self, scope: Scope, receive: Receive, send: Send) -> None:
        path: str = scope["path"]
        if path in ("/mcp", "/mcp/"):
            await self._mcp(scope, receive, send)
        elif path in self._pages or console_files.holds(path):
            await (await self._page(scope))(scope, receive, send)
        else:
            await self._rest(scope, receive, send)

    async def _page(self, scope: Scope) -> Response:
        if scope["method"] not in ("GET", "HEAD"):
            return problems.no_route(["GET", "HEAD"])
        page = self._pages.get(scope["path"])
        return await (page() if page else console_files.response_to(scope))

    async def _readiness(self) -> Response:
        if unready := ["gateway"] if self.draining else await unready_services():
            return problems.refusal(ApiError("unavailable", f"not ready: {', '.join(unready)}"), unready=unready)
        return JSONResponse({"status": "ready"})


async def _home() -> Response:
    return RedirectResponse("console")


async def _health() -> Response:
    return JSONResponse({"status": "alive"})


async def _openapi() -> Response:
    return Response(openapi.as_json(), media_type="application/json")
