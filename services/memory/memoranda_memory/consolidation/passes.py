"""A pass over a workspace, on demand or in the background. It is a series of short transactions."""

import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Annotated

import msgspec

from memoranda.v1.learning_pb2 import ConsolidateRequest, ConsolidateResponse
from memoranda_common.access.caller import SYSTEM, Caller
from memoranda_common.errors import ApiError, Contention
from memoranda_memory.app import App
from memoranda_memory.consolidation.comparing import compare_batch
from memoranda_memory.consolidation.extent import Extent
from memoranda_memory.consolidation.gathering import gather_batch
from memoranda_memory.memories.drafts import Place
from memoranda_memory.memories.journal import Journal, changing

log = logging.getLogger(__name__)
Batch = Callable[[Journal, Extent, Counter[str]], Awaitable[bool]]

# One batch at a time in a workspace, or two replicas could each take one half of a pair.
# Queues fill faster than their statistics follow, and a plan made for an empty one would read it all for each batch.
_TAKE_TURN = """
select pg_advisory_xact_lock(hashtextextended('consolidation ' || %s::text, 0)),
    set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true)"""
_DUE = """
select w.tenant_id, w.id, t.audience_key, now() - %(delay)s
from memory.workspaces w join memory.tenants t on t.id = w.tenant_id
where w.consolidation and w.deleted_at is null and memory.reconciled() and (
    exists (select from memory.consolidation_owed where workspace_id = w.id and owed_at < now() - %(delay)s offset 0)
    or exists (select from memory.gathering_sources where workspace_id = w.id and owed_at < now() - %(delay)s offset 0)
)"""


class Schedule(msgspec.Struct, frozen=True):
    consolidation_delay_seconds: Annotated[float, msgspec.Meta(ge=0)] = 600
    consolidation_interval_seconds: Annotated[float, msgspec.Meta(gt=0)] = 60


async def consolidate(app: App, caller: Caller, request: ConsolidateRequest) -> ConsolidateResponse:
    done: Counter[str] = Counter()
    for batch in (compare_batch, gather_batch):
        # Fixed for each stage, so that the pass ends however much is written meanwhile.
        now = await app.db.value("select clock_timestamp()")
        extent = Extent(Place.of(caller), now, None if caller.reaches_all else caller.audiences)
        while await _run(app, batch, extent, done):
            pass
    return ConsolidateResponse(**done)


async def consolidate_due(app: App, schedule: Schedule) -> bool:
    """One batch for each workspace that has work, so that a large one does not hold up the others."""
    worked = False
    delay = timedelta(seconds=schedule.consolidation_delay_seconds)
    for tenant_id, workspace_id, audience_key, before in await app.db.rows(_DUE, {"delay": delay}):
        extent = Extent(Place(tenant_id, workspace_id, audience_key), before)
        try:
            worked |= await _run(app, compare_batch, extent, Counter()) or await _run(
                app, gather_batch, extent, Counter()
            )
        except ApiError as error:
            log.warning("consolidation of workspace %s is put off: %s", workspace_id, error.detail)
        except Exception:
            log.exception("consolidation of workspace %s failed", workspace_id)
    return worked


async def _run(app: App, batch: Batch, extent: Extent, done: Counter[str]) -> bool:
    """True if there may be more to do."""
    steps: Counter[str] = Counter()
    try:
        async with changing(app, SYSTEM) as journal:
            await app.db.execute(_TAKE_TURN, (extent.place.workspace_id,))
            worked = await batch(journal, extent, steps)
    except Contention:
        return True
    done.update(steps)
    return worked
