"""The rate, errors and latency of requests, and gauges of work that is owed."""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from opentelemetry import metrics

from memoranda_common.errors import ApiError
from memoranda_common.telemetry import exporters
from memoranda_common.workers import Worker

GAUGE_SECONDS = 5
_ON = bool(exporters.chosen("METRICS"))
_NOT_TIMED = nullcontext()
_meter = metrics.get_meter("memoranda")
_durations = _meter.create_histogram(
    "memoranda.request.duration",
    unit="s",
    description="Requests by method and by the code of their answer",
    explicit_bucket_boundaries_advisory=[0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60],
)


def timed(method: str) -> AbstractContextManager[None]:
    return _timed(method) if _ON else _NOT_TIMED


def gauge(name: str, description: str, read: Callable[[], Awaitable[float]], unit: str = "") -> list[Worker]:
    """The worker that keeps a gauge up to date, or none while metrics are off."""
    latest: list[metrics.Observation] = []

    async def update() -> None:
        try:
            latest[:] = [metrics.Observation(await read())]
        except Exception:
            latest.clear()  # an old value would pass for a healthy one
            raise

    _meter.create_observable_gauge(name, [lambda _: latest], unit, description)
    return [Worker(f"gauge {name}", update, GAUGE_SECONDS)] if _ON else []


@contextmanager
def _timed(method: str) -> Iterator[None]:
    start, code = time.perf_counter(), "cancelled"
    try:
        yield
        code = "ok"
    except Exception as error:
        code = error.code if isinstance(error, ApiError) else "internal"
        raise
    finally:
        _durations.record(time.perf_counter() - start, {"method": method, "code": code})
