"""HTTP connections: uvicorn's fast parser, with the two things that it lacks."""

from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 64 * 1024


class HttpProtocol(HttpToolsProtocol):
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
        self.connections.discard(self)
        protocol = H11Protocol(self.config, self.server_state, self.app_state)
        protocol.connection_made(self.transport)
        self.transport.set_protocol(protocol)
        protocol.data_received(data)
