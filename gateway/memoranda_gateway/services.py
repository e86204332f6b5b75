"""Calls to the services."""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, get_args

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from memoranda_common.errors import ApiError
from memoranda_common.rpc.annotations import operation_of
from memoranda_common.rpc.channels import ServiceName, channel_to
from memoranda_common.telemetry import tracing
from memoranda_gateway.codec.reading import Fields
from memoranda_gateway.codec.writing import Document, writer_of

Metadata = tuple[tuple[str, str], ...]

SERVICES: tuple[ServiceName, ...] = get_args(ServiceName)
DEFAULT_DEADLINE = 30
HEALTH_DEADLINE = 2
MAX_CALLS = 256  # for each service, so that one which hangs cannot starve the callers of another

_calls: Counter[ServiceName] = Counter()


class Rpc:
    def __init__(self, method: MethodDescriptor) -> None:
        self.method = method
        self.deadline = operation_of(method).deadline_seconds or DEFAULT_DEADLINE
        own_process = method.containing_service.name.removesuffix("Service").lower()
        self.service: ServiceName = next((name for name in SERVICES if name == own_process), "memory")
        self._request_type = GetMessageClass(method.input_type)
        self._write = writer_of(method.output_type)

    def request(self, fields: Fields) -> Message:
        return self._request_type(**fields)

    async def call(self, request: Message, metadata: Metadata) -> Document:
        with self._calling():
            return self._write(await self._stub(request, metadata=metadata + tracing.metadata(), timeout=self.deadline))

    async def stream(self, request: Message, metadata: Metadata) -> AsyncGenerator[Document, None]:
        with self._calling():
            call = self._stub(request, metadata=metadata + tracing.metadata(), timeout=self.deadline)
            try:
                async for reply in call:
                    yield self._write(reply)
            finally:
                call.cancel()

    @contextmanager
    def _calling(self) -> Iterator[None]:
        if _calls[self.service] >= MAX_CALLS:
            raise ApiError("unavailable", f"too many requests are waiting for the {self.service} service; try again")
        _calls[self.service] += 1
        try:
            yield
        except grpc.aio.AioRpcError as error:
            raise ApiError.from_rpc(error) from None
        finally:
            _calls[self.service] -= 1

    @cached_property
    def _stub(self) -> Any:
        channel, method = channel_to(self.service), self.method
        make: Any = channel.unary_stream if method.server_streaming else channel.unary_unary
        path = f"/{method.containing_service.full_name}/{method.name}"
        return make(path, self._request_type.SerializeToString, GetMessageClass(method.output_type).FromString)


async def unready_services() -> list[ServiceName]:
    serving = await asyncio.gather(*map(_is_serving, SERVICES))
    return [service for service, is_serving in zip(SERVICES, serving, strict=True) if not is_serving]


async def _is_serving(service: ServiceName) -> bool:
    health: Any = HealthStub(channel_to(service))
    try:
        reply = await health.Check(HealthCheckRequest(), timeout=HEALTH_DEADLINE)
    except grpc.aio.AioRpcError:
        return False
    return bool(reply.status == HealthCheckResponse.SERVING)
