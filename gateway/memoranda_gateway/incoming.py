"""What REST and MCP both take from an HTTP request: its headers, its key, its trace and its body."""

import asyncio
import re
from types import TracebackType
from typing import ClassVar, Self

from starlette.types import Receive, Scope

from memoranda_common.errors import ApiError, invalid
from memoranda_common.rpc.annotations import MAX_REQUEST_BYTES
from memoranda_gateway.keys import check_key

Headers = dict[bytes, bytes]

MAX_HELD_BYTES = 16 * MAX_REQUEST_BYTES
SMALL_BODY = 16 * 1024
BODY_SECONDS = 60
# gRPC carries only printable ASCII in metadata, and only a few KiB of it.
_BEARER = re.compile(rb"bearer +[!-~][ -~]{0,2047}", re.IGNORECASE)


def headers_of(scope: Scope) -> Headers:
    headers: Headers = dict(scope["headers"])
    if len(headers) < len(scope["headers"]):
        repeated: dict[bytes, list[bytes]] = {}
        for name, value in scope["headers"]:
            repeated.setdefault(name, []).append(value)
        return {name: b", ".join(values) for name, values in repeated.items()}
    return headers


def authorization(headers: Headers) -> tuple[str, str]:
    """The caller's key as gRPC metadata. Whether it is a good one is for the services to say."""
    value = headers.get(b"authorization", b"").strip()
    if not _BEARER.fullmatch(value):
        raise ApiError("unauthenticated", "send a key as `Authorization: Bearer KEY`")
    return "authorization", value.decode()


def traceparent(headers: Headers) -> str:
    return headers.get(b"traceparent", b"").decode("latin-1")


class Body:
    """One request's body, which counts against the process's allowance until the request is answered."""

    _held_by_all: ClassVar[int] = 0

    def __init__(self, headers: Headers, receive: Receive, limit: int = MAX_REQUEST_BYTES) -> None:
        self._headers = headers
        self._limit = limit
        self._announced = int(headers.get(b"content-length", 0))
        self._expected = self._announced > 0 or b"transfer-encoding" in headers
        self._receive = receive
        self._held = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        Body._held_by_all -= self._held

    async def read(self) -> bytes:
        if not self._expected:
            return b""
        self._check_size(self._announced)
        try:
            async with asyncio.timeout(BODY_SECONDS):
                return await self._read_chunks()
        except TimeoutError:
            raise invalid("the body", f"did not arrive within {BODY_SECONDS} seconds") from None

    async def _read_chunks(self) -> bytes:
        body = bytearray()
        while (message := await self._receive())["type"] == "http.request":
            if len(body) <= SMALL_BODY < len(body) + len(message["body"]):
                await check_key(authorization(self._headers))  # a stranger gets neither the allowance nor a parse
            body += message["body"]
            Body._held_by_all += len(body) - self._held
            self._held = len(body)
            self._check_size(len(body))
            if len(body) > SMALL_BODY and Body._held_by_all > MAX_HELD_BYTES:
                raise ApiError("unavailable", "too many large requests are in progress; try again")
            if not message["more_body"]:
                break
        if message["type"] != "http.request" or len(body) < self._announced:
            raise invalid("the body", "was cut off")
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise ApiError("too_large", f"the body is larger than {self._limit / 2**20:g} MiB")
