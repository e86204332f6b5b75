"""Channels to the other services."""

from functools import cache
from typing import Literal

import grpc
import msgspec

from memoranda_common import settings
from memoranda_common.rpc import tls
from memoranda_common.telemetry import tracing

ServiceName = Literal["memory", "erasure", "feed", "evals"]
DEADLINE = 10.0

_OPTIONS = (
    ("grpc.lb_policy_name", "round_robin"),
    # A replica that is starting or about to stop says so through its health service, and gets no calls.
    ("grpc.service_config", '{"healthCheckConfig": {"serviceName": "accepting"}}'),
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),
    # By default a channel waits up to two minutes before it tries a restarted service again.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.dns_min_time_between_resolutions_ms", 2000),
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
)


class Addresses(msgspec.Struct, frozen=True):
    memory_address: str = ""
    erasure_address: str = ""
    feed_address: str = ""
    evals_address: str = ""


def open_channel(address: str) -> grpc.aio.Channel:
    if credentials := tls.client_credentials():
        return grpc.aio.secure_channel(address, credentials, _OPTIONS)
    return grpc.aio.insecure_channel(address, _OPTIONS)


@cache
def channel_to(service: ServiceName) -> grpc.aio.Channel:
    """The process's one channel to a service. Call it from inside the event loop."""
    field = f"{service}_address"
    if not (address := getattr(settings.load(Addresses), field)):
        raise SystemExit(f"{settings.variable(field)} must be set")
    return open_channel(address)


def internal_metadata() -> tuple[tuple[str, str], ...]:
    return (_internal_authorization(), *tracing.metadata())


@cache
def _internal_authorization() -> tuple[str, str]:
    return "authorization", f"Bearer {settings.load(settings.Internal).internal_secret}"
