from datetime import UTC, datetime
from uuid import UUID

from memoranda.v1 import memory_pb2 as api
from memoranda_common.access.caller import Caller
from memoranda_common.fields import optional, timestamp
from memoranda_memory.app import App, Feature
from memoranda_memory.explain.history import histories
from memoranda_memory.explain.lineage import lineage_of
from memoranda_memory.explain.trust import trust_in
from memoranda_memory.memories import reach
from memoranda_memory.memories.record import present

_USAGE = """
select count, injected, used, ignored, recent_outcomes, last_accessed_at
from memory.memory_usage where memory_id = %s"""


async def explain_memory(app: App, caller: Caller, request: api.ExplainMemoryRequest) -> api.Explanation:
    memory = await reach.find(app.db, caller, UUID(request.id))
    shown = present(memory, caller)
    lineage, dependents = await lineage_of(app.db, caller, memory)
    lineage.origin.CopyFrom(api.Lineage.Origin(run_id=memory.run_id))
    explanation = api.Explanation(
        memory=shown,
        lineage=lineage,
        evidence=api.Evidence(source_ref=optional(shown, "source_ref"), extraction=memory.extraction),
        history=(await histories(app.db, caller, [memory]))[memory.id],
        usage=await _usage(app, memory.id),
        dependents=dependents,
    )
    explanation.trust.CopyFrom(trust_in(memory, explanation, datetime.now(UTC)))
    return explanation


async def _usage(app: App, memory_id: UUID) -> api.MemoryUsage:
    if (row := await app.db.row(_USAGE, (memory_id,))) is None:
        return api.MemoryUsage()
    count, injected, used, ignored, outcomes, accessed = row
    return api.MemoryUsage(
        count=count,
        injected=injected,
        used=used,
        ignored=ignored,
        recent_outcomes=outcomes,
        last_accessed_at=timestamp(accessed),
    )


def feature(app: App) -> Feature:
    return Feature(app.serve(ExplainMemory=explain_memory))
