"""The HTTP client for webhooks. It checks the address of every socket that it opens."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address
from typing import Annotated, NamedTuple

import aiohttp
import msgspec
from yarl import URL

from memoranda.v1.feed_pb2 import Change
from memoranda_common.errors import invalid
from memoranda_common.telemetry import tracing
from memoranda_feed.webhooks.addresses import SETTING, may_reach, networks_of
from memoranda_feed.webhooks.message import body_of, signed_headers

LOOKUP_SECONDS = 3
_REFUSED = f"points to a loopback, private or otherwise special address; to allow it, add its CIDR to {SETTING}"
# The first that fits is logged. An error's own text is not, because the endpoint can choose it.
_CAUSES: Sequence[tuple[type[Exception], str]] = (
    (TimeoutError, "the endpoint did not answer in time"),
    (aiohttp.ClientConnectorDNSError, "the host name did not resolve"),
    (aiohttp.ClientConnectorCertificateError, "the endpoint's certificate is not trusted"),
    (aiohttp.ClientSSLError, "the TLS handshake failed"),
    (aiohttp.ClientConnectorError, "the connection could not be made"),
    (aiohttp.ClientConnectionError, "the connection closed before an answer"),
    (aiohttp.ClientResponseError, "the answer was not valid HTTP"),
    (Exception, "the request could not be sent"),
)


class WebhookSettings(msgspec.Struct, frozen=True):
    webhook_allow_networks: str = ""
    webhook_timeout_seconds: Annotated[float, msgspec.Meta(gt=0, le=300)] = 15


class Answer(NamedTuple):
    status: int | None
    error: str | None  # None: delivered
    retry_after: str = ""


class Sender:
    def __init__(self, settings: WebhookSettings) -> None:
        self.timeout = settings.webhook_timeout_seconds
        self._allowed = networks_of(settings.webhook_allow_networks)
        self._resolver = aiohttp.AsyncResolver()  # with threads, a few slow names would hold up all the others
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0,
                resolver=self._resolver,
                socket_factory=self._checked_socket,
                keepalive_timeout=4,  # many servers close an idle connection after five seconds
            ),
            headers={"Content-Type": "application/json", "User-Agent": "Memoranda"},
            timeout=aiohttp.ClientTimeout(total=self.timeout),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            trust_env=False,  # a proxy would connect for us, unchecked
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await self._http.close()
            await self._resolver.close()

    async def check_url(self, url: str) -> None:
        """Refuse what could never be sent to. A name that does not resolve yet passes."""
        addresses = await self._addresses_of(_host_of(url))
        if addresses and not any(may_reach(address, self._allowed) for address in addresses):
            raise invalid("url", _REFUSED)

    async def send(self, url: str, change: Change, secrets: Sequence[bytes]) -> Answer:
        body = body_of(change)
        headers = signed_headers(change.id, int(time.time()), body, secrets) | dict(tracing.metadata())
        try:
            async with self._http.post(url, data=body, headers=headers, allow_redirects=False) as reply:
                error = None if 200 <= reply.status < 300 else f"the endpoint answered {reply.status}"
                return Answer(reply.status, error, reply.headers.get("Retry-After", ""))
        except Exception as failure:
            if isinstance(failure, aiohttp.ClientConnectorError) and failure.strerror == _REFUSED:
                return Answer(None, f"the URL {_REFUSED}")
            return Answer(None, next(cause for kind, cause in _CAUSES if isinstance(failure, kind)))

    def _checked_socket(self, target: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, address = target
        if not may_reach(address[0], self._allowed):
            raise PermissionError(0, _REFUSED)
        return socket.socket(family, kind, protocol)

    async def _addresses_of(self, host: str) -> list[str]:
        with suppress(ValueError):
            return [str(ip_address(host))]
        with suppress(OSError):
            socket.inet_aton(host)
            raise invalid("url", "must spell an IPv4 address as four decimal numbers")
        with suppress(OSError):
            async with asyncio.timeout(LOOKUP_SECONDS):
                return [found["host"] for found in await self._resolver.resolve(host, family=socket.AF_UNSPEC)]
        return []


def _host_of(text: str) -> str:
    with suppress(ValueError):
        url = URL(text)
        if url.scheme in ("http", "https") and url.raw_host and url.port and text.isprintable() and " " not in text:
            return url.raw_host
    raise invalid("url", "must be an http or https URL with a host")
