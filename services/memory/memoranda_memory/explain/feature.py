from datetime import UTC, datetime
from uuid import UUID

from memoranda.v1 import memory_pb2 as api
from memoranda_common.access.caller import Caller
from memoranda_common.fields import timestamp
from memoranda_memory.app import App, Feature
from memoranda_memory.consolidation.contradictions import contradictions_of
from memoranda_memory.explain.history import histories
from memoranda_memory.explain.lineage import lineage_of
from memoranda_memory.explain.trust import trust_in
from memoranda_memory.memories import reach
from memoranda_memory.memories.record import present
from memoranda_memory.runs.evidence import origin_and_evidence

RECENT_OUTCOMES = 10

_USAGE = f"""
select count, injected, used, ignored, last_accessed_at, array(
    select outcome from memory.deliveries where memory_id = asked.memory_id and closed_at is not null
    order by closed_at desc limit {RECENT_OUTCOMES})
from (select %s::uuid) asked (memory_id) left join memory.memory_usage using (memory_id)"""


async def explain_memory(app: App, caller: Caller, request: api.ExplainMemoryRequest) -> api.Explanation:
    memory = await reach.find(app.db, caller, UUID(request.id))
    lineage, dependents = await lineage_of(app.db, caller, memory)
    origin, evidence = await origin_and_evidence(app.db, caller, memory)
    lineage.origin.CopyFrom(origin)
    explanation = api.Explanation(
        memory=present(memory, caller),
        lineage=lineage,
        evidence=evidence,
        history=(await histories(app.db, caller, [memory]))[memory.id],
        usage=await _usage(app, memory.id),
        contradictions=await contradictions_of(app.db, caller, memory.id),
        dependents=dependents,
    )
    explanation.trust.CopyFrom(trust_in(memory, explanation, datetime.now(UTC)))
    return explanation


async def _usage(app: App, memory_id: UUID) -> api.MemoryUsage:
    ((count, injected, used, ignored, accessed, outcomes),) = await app.db.rows(_USAGE, (memory_id,))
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
