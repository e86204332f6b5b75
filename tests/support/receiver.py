"""A webhook endpoint on loopback."""

import asyncio
import json
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import uvloop
from aiohttp import web


class Received(NamedTuple):
    body: bytes
    headers: dict[str, str]
    at: float

    @property
    def row(self) -> Any:
        return json.loads(self.body)["data"]


class Receiver:
    """Notes each request, and answers with the next of `script` or, when that has run out, with `otherwise`."""

    def __init__(self) -> None:
        self.port = 0
        self.received: list[Received] = []
        self.script: list[web.Response] = []
        self.otherwise: Callable[[], Awaitable[web.Response]] = _accept

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/in"

    @property
    def ids(self) -> set[str]:
        return {request.headers["webhook-id"] for request in list(self.received)}

    async def handle(self, request: web.BaseRequest) -> web.Response:
        self.received.append(Received(await request.read(), dict(request.headers), time.time()))
        return self.script.pop(0) if self.script else await self.otherwise()


async def _accept() -> web.Response:
    return web.Response(status=204)


async def never() -> web.Response:
    return await asyncio.Future[web.Response]()


@contextmanager
def receiving() -> Iterator[Receiver]:
    receiver, loop = Receiver(), uvloop.new_event_loop()

    async def start() -> web.ServerRunner:
        runner = web.ServerRunner(web.Server(receiver.handle, handler_cancellation=True), shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        receiver.port = runner.addresses[0][1]
        return runner

    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    runner = asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield receiver
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
