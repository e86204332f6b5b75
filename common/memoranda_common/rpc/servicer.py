"""The one servicer. It translates between gRPC and a use case, and holds no rule of its own."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from functools import partial
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from opentelemetry.trace import SpanKind

from memoranda_common.access.caller import Caller
from memoranda_common.errors import ApiError, Contention
from memoranda_common.rpc.admission import Admission
from memoranda_common.rpc.annotations import MAX_REQUEST_BYTES, operation_of
from memoranda_common.rpc.service import Service
from memoranda_common.telemetry import metrics, tracing

log = logging.getLogger(__name__)
Context = grpc.aio.ServicerContext[Any, Any]
Metadata = dict[str, Any]
Responder = Callable[[Caller, Message, Metadata, Context], Awaitable[bytes | None]]
CONTENTION_RETRIES = 4
READMIT_SECONDS = 2  # with the cache of keys, a revocation ends a stream within five


class MethodServicer:
    def __init__(
        self,
        method: MethodDescriptor,
        service: Service,
        is_started: Callable[[], bool],
        is_stopping: Callable[[], bool],
    ) -> None:
        self._method = method
        self._span_name = f"{method.containing_service.full_name}/{method.name}"
        self._use_case = service.use_cases[method.name]
        self._request_type = GetMessageClass(method.input_type)
        self._admission = Admission(method, service.authenticator)
        self._idempotency = service.idempotency if operation_of(method).idempotency else None
        self._is_started = is_started
        self._is_stopping = is_stopping

    def handler(self) -> "grpc.RpcMethodHandler[Any, Any]":
        """Bytes in and out, so that a malformed message gets our own error."""
        if self._method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(partial(self._call, self._stream))
        return grpc.unary_unary_rpc_method_handler(partial(self._call, self._unary))

    async def _call(self, respond: Responder, data: bytes, context: Context) -> bytes | None:
        metadata: Metadata = dict(context.invocation_metadata() or ())
        try:
            if "memoranda-check-key" in metadata:
                await self._check_key(metadata)
            with (
                tracing.span(self._span_name, SpanKind.SERVER, metadata.get("traceparent")),
                metrics.timed(self._method.name),
            ):
                try:
                    request = self._parse(data)
                    return await respond(await self._admission.admit(metadata, request), request, metadata, context)
                except Exception as error:
                    raise self._refusal(error) from None
        except ApiError as refusal:
            await context.abort(refusal.grpc_status, refusal.detail, refusal.trailers())

    async def _check_key(self, metadata: Metadata) -> NoReturn:
        """The gateway's question before it reads a large body. Nothing runs, so it counts against no limit."""
        try:
            await self._admission.admit(metadata, self._parse(b""), uncounted=True)
        except Exception as error:
            raise self._refusal(error) from None
        raise ApiError("invalid_argument", "only the key was checked")

    async def _unary(self, caller: Caller, request: Message, metadata: Metadata, context: Context) -> bytes:
        work = partial(self._use_case, caller, request)
        if self._idempotency and (key := metadata.get("idempotency-key")) is not None:
            work = partial(self._idempotency.once, key, self._method, caller, request, work)
        reply: Message = await _despite_contention(work)
        return reply.SerializeToString()

    async def _stream(self, caller: Caller, request: Message, metadata: Metadata, context: Context) -> None:
        async with asyncio.TaskGroup() as group, aclosing(self._use_case(caller, request)) as replies:
            guard = group.create_task(self._keep_admitting(metadata, request))
            async for reply in replies:
                await context.write(reply.SerializeToString())
            guard.cancel()

    async def _keep_admitting(self, metadata: Metadata, request: Message) -> NoReturn:
        """A stream may outlast its key or its workspace, and an endless one would hold up a graceful stop."""
        while True:
            await asyncio.sleep(READMIT_SECONDS)
            if self._is_stopping():
                raise ApiError("unavailable", "the service is stopping; try again")
            await self._admission.admit(metadata, request, uncounted=True)

    def _parse(self, data: bytes) -> Message:
        if not self._is_started():
            raise ApiError("unavailable", "the service is starting; try again")
        if len(data) > MAX_REQUEST_BYTES:
            raise ApiError("too_large", "the request is larger than 4 MiB")
        try:
            return self._request_type.FromString(data)
        except DecodeError:
            raise ApiError("invalid_argument", f"the request is not a valid {self._method.input_type.name}") from None

    def _refusal(self, error: Exception) -> ApiError:
        if isinstance(error, ExceptionGroup):
            return self._refusal(error.exceptions[0])
        if isinstance(error, grpc.aio.AioRpcError):
            return ApiError.from_rpc(error)
        if isinstance(error, ApiError):
            return error
        log.error("%s failed", self._method.name, exc_info=error)
        return ApiError("internal", "the service failed; its log has the cause")


async def _despite_contention(work: Callable[[], Any]) -> Any:
    for _ in range(CONTENTION_RETRIES):
        try:
            return await work()
        except Contention:
            continue
    return await work()
