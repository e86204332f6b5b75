"""Running a service: gRPC with health and reflection, its background work, and a graceful stop."""

import asyncio
import gc
import logging
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from functools import partial

import grpc
import uvloop
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from memoranda_common import logs, settings
from memoranda_common.rpc import probes, tls
from memoranda_common.rpc.annotations import MAX_REQUEST_BYTES, all_services
from memoranda_common.rpc.service import Service
from memoranda_common.rpc.servicer import MethodServicer
from memoranda_common.telemetry import exporters
from memoranda_common.workers import Worker, working

log = logging.getLogger(__name__)

LIVENESS = "liveness"  # the health name that is serving for as long as the process runs; "" is readiness
ACCEPTING = "accepting"  # the one that clients balance by: serving from the end of start-up until the stop
NOTICE_SECONDS = 0.3  # for clients to hear of a stop: gRPC cancels the calls that reach it while it stops
GRACE_SECONDS = 10
MAX_CONCURRENT_CALLS = 1024
_SERVING, _NOT_SERVING = health_pb2.HealthCheckResponse.SERVING, health_pb2.HealthCheckResponse.NOT_SERVING
_OPTIONS = (
    ("grpc.so_reuseport", 0),  # or a stale process could share the port without an error
    ("grpc.max_receive_message_length", 2 * MAX_REQUEST_BYTES),  # room for our own `too_large`
    ("grpc.max_connection_age_ms", 120_000),  # clients find new replicas only when they reconnect
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
)


def run(name: str, build: Callable[[], Service]) -> None:
    """Serve until SIGTERM or SIGINT. `build` is called inside the event loop."""
    logs.configure(name)
    exporters.start(name)
    uvloop.run(_run(build))


async def _run(build: Callable[[], Service]) -> None:
    serving = asyncio.create_task(_serve(build()))

    def stop() -> None:
        if not serving.cancelling():
            serving.cancel()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop)
    with suppress(asyncio.CancelledError):
        await serving


async def _serve(service: Service) -> None:
    started, stopping = asyncio.Event(), asyncio.Event()
    server = grpc.aio.server(options=_OPTIONS, maximum_concurrent_rpcs=MAX_CONCURRENT_CALLS)
    names = _add_use_cases(server, service, started.is_set, stopping.is_set)
    reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    status = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(status, server)

    async def report(state: int) -> None:
        for name in ("", *names):
            await status.set(name, state)

    async def check_readiness() -> None:
        try:
            for check in service.checks:
                await check()
        except Exception:
            await report(_NOT_SERVING)
            raise
        await report(_SERVING)

    await report(_NOT_SERVING)
    await status.set(LIVENESS, _SERVING)
    await status.set(ACCEPTING, _NOT_SERVING)
    address = settings.load(settings.Listener).listen
    tls.add_port(server, address)
    await server.start()
    async with AsyncExitStack() as stack:
        stack.push_async_callback(server.stop, None)
        await stack.enter_async_context(probes.answering(status))
        for resource in service.resources:
            await stack.enter_async_context(resource())
        workers = [*service.workers, Worker("readiness", check_readiness, 1)]
        await stack.enter_async_context(
            working(workers + ([service.idempotency.worker] if service.idempotency else []))
        )
        stack.push_async_callback(partial(server.stop, GRACE_SECONDS))
        stack.push_async_callback(asyncio.sleep, NOTICE_SECONDS)
        stack.push_async_callback(status.enter_graceful_shutdown)
        stack.callback(stopping.set)
        gc.freeze()  # what start-up made lives for ever, so collections need not walk it
        started.set()
        await status.set(ACCEPTING, _SERVING)
        log.info("serving on %s", address)
        await asyncio.Future()


def _add_use_cases(
    server: grpc.aio.Server, service: Service, is_started: Callable[[], bool], is_stopping: Callable[[], bool]
) -> list[str]:
    names = []
    for descriptor in all_services():
        methods = [method for method in descriptor.methods if method.name in service.use_cases]
        if methods:
            handlers = {each.name: MethodServicer(each, service, is_started, is_stopping).handler() for each in methods}
            server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(descriptor.full_name, handlers)])
            names.append(descriptor.full_name)
    return names
