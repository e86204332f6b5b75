"""Sending calls, with safe retries."""

import os
from collections.abc import AsyncIterator, Callable, Sequence
from copy import copy
from dataclasses import replace
from itertools import count
from typing import Any, Self, TypeVar

import anyio
import httpx
import msgspec

from memoranda_sdk import errors
from memoranda_sdk._calls import SCOPE, Call

Reply = TypeVar("Reply")
Item = TypeVar("Item")


class AsyncTransport:
    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        workspace_id: str | None = None,
        application_id: str | None = None,
        agent_id: str | None = None,
        user_id: str | None = None,
        timeout: float = 120,
        max_retries: int = 4,
        http_client: httpx.AsyncClient | None = None,
    ) -> None:
        """The URL, key and workspace default to MEMORANDA_URL, MEMORANDA_API_KEY and MEMORANDA_WORKSPACE_ID."""
        if not (api_key := api_key or os.environ.get("MEMORANDA_API_KEY")):
            raise errors.Unauthenticated("unauthenticated", "pass api_key, or set MEMORANDA_API_KEY")
        self._url = (url or os.environ.get("MEMORANDA_URL") or "http://127.0.0.1:8080").rstrip("/")
        self._authorization = f"Bearer {api_key.strip()}"
        if workspace_id is None:
            workspace_id = os.environ.get("MEMORANDA_WORKSPACE_ID") or None
        self._scope = dict(zip(SCOPE, (workspace_id, application_id, agent_id, user_id), strict=True))
        self._max_retries = max_retries
        self._http = http_client or httpx.AsyncClient(timeout=httpx.Timeout(timeout, connect=5))

    def scoped(self, **scope: str | None) -> Self:
        """A client on the same connections with another workspace_id, application_id, agent_id or user_id.

        None drops a field.
        """
        if unknown := scope.keys() - SCOPE:
            raise TypeError(f"scoped() takes {', '.join(SCOPE)}, not {', '.join(unknown)}")
        client = copy(self)
        client._scope = self._scope | scope
        return client

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def _call(self, call: Call, reply: type[Reply]) -> Reply:
        return msgspec.json.decode((await self._send(call)).content, type=reply)

    async def _pages(
        self, call: Call, page_type: type[Reply], items: Callable[[Reply], Sequence[Item]]
    ) -> AsyncIterator[Item]:
        while True:
            page: Any = await self._call(call, page_type)
            for item in items(page):
                yield item
            if not page.has_more:
                return
            call = replace(call, fields={**call.fields, "cursor": page.next_cursor})

    async def _send(self, call: Call, *, stream: bool = False) -> httpx.Response:
        request = self._http.build_request(call.verb, self._url + call.path, **call.arguments(self._scope))
        request.headers["Authorization"] = self._authorization
        attempts = count()
        while True:
            attempt = next(attempts)
            try:
                return await self._send_once(request, stream)
            except errors.MemorandaError as error:
                error.retried = attempt > 0
                if attempt >= self._max_retries or (wait := call.wait_before_retry(error, attempt)) is None:
                    raise
            await anyio.sleep(wait)

    async def _send_once(self, request: httpx.Request, stream: bool) -> httpx.Response:
        try:
            response = await self._http.send(request, stream=stream)
            if response.is_success:
                return response
            await response.aread()
        except httpx.TransportError as error:
            raise errors.from_transport(error, request.url) from error
        raise errors.from_response(response)
