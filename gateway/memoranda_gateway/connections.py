"""HTTP connections: uvicorn's fast parser, with the limits and the one fallback that it lacks."""

import asyncio
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024
HEAD_SECONDS = 30.0


class _Impatient(asyncio.Protocol):
    """Closes a connection that is new, or has begun to send, and has no whole request line and headers in time."""

    cycle: Any
    transport: asyncio.Transport
    _head_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._start_clock()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.cycle is None or self.cycle.response_complete:
            self._start_clock()
        else:
            self._stop_clock()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_clock()
        super().connection_lost(exc)

    def _start_clock(self) -> None:
        self._head_timer = self._head_timer or asyncio.get_running_loop().call_later(HEAD_SECONDS, self.transport.close)

    def _stop_clock(self) -> None:
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None


class _UpgradeProtocol(_Impatient, H11Protocol):
    pass


class HttpProtocol(_Impatient, HttpToolsProtocol):
    _head_bytes: int | None = None  # while a request's line and headers are arriving

    def data_received(self, data: bytes) -> None:
        if self.scope is None and b"\r\nupgrade:" in data.partition(b"\r\n\r\n")[0].lower():
            self._hand_to_h11(data)
        elif self._head_bytes is not None and self._head_bytes > MAX_HEAD_BYTES:
            self.send_400_response("The request's headers are too large.")
        else:
            if self._head_bytes is not None:
                self._head_bytes += len(data)
            super().data_received(data)

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def _hand_to_h11(self, data: bytes) -> None:
        """httptools drops the body of a request that offers an upgrade to HTTP/2, as Java's client does by default."""
        self._stop_clock()
        self.connections.discard(self)
        protocol = _UpgradeProtocol(self.config, self.server_state, self.app_state)
        protocol.connection_made(self.transport)
        self.transport.set_protocol(protocol)
        protocol.data_received(data)
