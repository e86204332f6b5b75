from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from memoranda.v1.admin_pb2 import GetUsageRequest, GetUsageResponse
from memoranda_common.access.caller import Caller
from memoranda_common.errors import ApiError
from memoranda_common.workers import Worker
from memoranda_memory.app import App, Feature

_TOTALS = """
select operation, sum(count)::bigint from memory.metering join memory.workspaces w on w.id = workspace_id
where w.tenant_id = %s and w.id = coalesce(%s, w.id) group by operation"""


async def get_usage(app: App, caller: Caller, request: GetUsageRequest) -> GetUsageResponse:
    totals = dict(await app.db.rows(_TOTALS, (caller.tenant_id, caller.workspace_id)))
    return GetUsageResponse(operations=GetUsageResponse.Operations(**totals))


def feature(app: App) -> Feature:
    @asynccontextmanager
    async def flushed_at_stop() -> AsyncIterator[None]:
        try:
            yield
        finally:
            with suppress(ApiError):
                await app.usage.flush()

    return Feature(
        app.serve(GetUsage=get_usage),
        resources=[flushed_at_stop],
        workers=[Worker("usage counters", app.usage.flush, 1)],
    )
