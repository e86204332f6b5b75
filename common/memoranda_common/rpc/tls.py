"""TLS on gRPC hops, for servers and clients alike. The files are read once, at start."""

import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import grpc
import msgspec

from memoranda_common import settings


class TlsSettings(msgspec.Struct, frozen=True):
    tls: Literal["off", "server", "mutual"] = "off"
    tls_ca_file: str = ""
    tls_cert_file: str = ""
    tls_key_file: str = ""

    def __post_init__(self) -> None:
        if self.tls == "off" and (self.tls_ca_file or self.tls_cert_file or self.tls_key_file):
            raise SystemExit("MEMORANDA_TLS must be server or mutual when a MEMORANDA_TLS_*_FILE is set")

    def authority(self) -> bytes:
        with self._checking("tls_ca_file"):
            ssl.create_default_context(cafile=self.tls_ca_file)
            return Path(self.tls_ca_file).read_bytes()

    def identity(self) -> tuple[bytes, bytes]:
        """The private key and its certificate chain."""
        with self._checking("tls_cert_file", "tls_key_file"):
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.tls_cert_file, self.tls_key_file, password="")
            return Path(self.tls_key_file).read_bytes(), Path(self.tls_cert_file).read_bytes()

    @contextmanager
    def _checking(self, *fields: str) -> Iterator[None]:
        """gRPC itself reports a bad file only as a port that it cannot bind, or as a peer that is down."""
        names = " and ".join(map(settings.variable, fields))
        if not all(getattr(self, field) for field in fields):
            raise SystemExit(f"{names} must be set with MEMORANDA_TLS={self.tls}")
        try:
            yield
        except OSError as error:
            raise SystemExit(f"Cannot use {names}: {error}") from None


def add_port(server: grpc.aio.Server, address: str) -> None:
    given = settings.load(TlsSettings)
    if given.tls == "off":
        server.add_insecure_port(address)
        return
    mutual = given.tls == "mutual"
    authority = given.authority() if mutual else None
    server.add_secure_port(address, grpc.ssl_server_credentials([given.identity()], authority, mutual))


def client_credentials() -> grpc.ChannelCredentials | None:
    """None while TLS is off."""
    given = settings.load(TlsSettings)
    if given.tls == "off":
        return None
    key, chain = given.identity() if given.tls == "mutual" else (None, None)
    return grpc.ssl_channel_credentials(given.authority(), key, chain)


def blocking_channel(address: str, options: Sequence[tuple[str, Any]]) -> grpc.Channel:
    """For commands, which have no event loop."""
    if credentials := client_credentials():
        return grpc.secure_channel(address, credentials, options)
    return grpc.insecure_channel(address, options)
