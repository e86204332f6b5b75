"""Background work that repeats for as long as a service runs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

import grpc

from memoranda_common.errors import ApiError

log = logging.getLogger(__name__)


@dataclass
class Worker:
    """Runs `step` every `seconds`, and again at once when it returns True or is woken. A failure never ends it."""

    name: str
    step: Callable[[], Awaitable[bool | None]]
    seconds: float
    _woken: asyncio.Event = field(default_factory=asyncio.Event, init=False)
    _problem: str | None = field(default=None, init=False)

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        task = asyncio.current_task()
        # A library may swallow a cancellation that meets its own time-out, so the loop looks for itself.
        while not (task and task.cancelling()):
            self._woken.clear()
            if not await self._attempt():
                with suppress(TimeoutError):
                    async with asyncio.timeout(self.seconds):
                        await self._woken.wait()

    async def _attempt(self) -> bool | None:
        try:
            more = await self.step()
        except (ApiError, grpc.aio.AioRpcError) as error:
            problem = (error if isinstance(error, ApiError) else ApiError.from_rpc(error)).detail
            if problem != self._problem:  # an outage is logged once, not at every step
                log.warning("%s is waiting: %s", self.name, problem)
            self._problem = problem
            return False
        except Exception:
            log.exception("%s failed", self.name)
            return False
        self._problem = None
        return more


@asynccontextmanager
async def working(workers: Iterable[Worker]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(worker.run(), name=worker.name) for worker in workers]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
