"""A plaintext port that serves health and nothing else.

Kubernetes' gRPC probes cannot speak TLS. Here they also escape the main port's limit on calls, so that a busy
service is not taken for a dead one.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import grpc
import msgspec
from grpc_health.v1 import health_pb2_grpc

from memoranda_common import settings


class ProbeSettings(msgspec.Struct, frozen=True):
    probe_listen: str = ""


@asynccontextmanager
async def answering(status: health_pb2_grpc.HealthServicer) -> AsyncIterator[None]:
    server = grpc.aio.server(options=[("grpc.so_reuseport", 0)])
    if address := settings.load(ProbeSettings).probe_listen:
        health_pb2_grpc.add_HealthServicer_to_server(status, server)
        server.add_insecure_port(address)
        await server.start()
    try:
        yield
    finally:
        await server.stop(None)
