from collections.abc import AsyncIterator

from memoranda.v1.internal_pb2 import RebuildIndexRequest, RebuildProgress
from memoranda_common.access.caller import Caller
from memoranda_common.telemetry.metrics import gauge
from memoranda_memory.app import App, Feature


async def rebuild_index(app: App, _: Caller, request: RebuildIndexRequest) -> AsyncIterator[RebuildProgress]:
    async for done, total in app.index.rebuild(reembed=request.reembed):
        yield RebuildProgress(done=done, total=total)


def feature(app: App) -> Feature:
    lag = gauge("memoranda.index.lag", "Age of the oldest change that the index owes", app.index.lag, "s")
    return Feature(app.serve(RebuildIndex=rebuild_index), workers=lag)
