"""The memory service's part of an evaluation: the real context retrieval, leaving no trace but the meter's."""

import asyncio
import time
from uuid import UUID

from memoranda.v1.internal_pb2 import RetrieveForEvaluationRequest, RetrieveForEvaluationResponse
from memoranda_common.access.caller import Caller
from memoranda_memory.app import App
from memoranda_memory.context.packing import MAX_TOKEN_BUDGET
from memoranda_memory.memories.record import Memory
from memoranda_memory.retrieval.filters import Filters
from memoranda_memory.retrieval.ranking import WEIGHTS
from memoranda_memory.retrieval.retrieve import retrieve_context
from memoranda_memory.retrieval.rows import searchable_ids


async def retrieve_for_evaluation(
    app: App, _service: Caller, request: RetrieveForEvaluationRequest
) -> RetrieveForEvaluationResponse:
    caller = Caller.forwarded(request.caller)
    floor = (await app.policies.of(caller.workspace)).relevance_floor
    reachable = set(await searchable_ids(app.db, caller, map(UUID, request.named_ids)))
    reply = RetrieveForEvaluationResponse(
        unreachable_ids=[text for text in request.named_ids if UUID(text) not in reachable],
        embedder=app.index.embedder.name,
        ranking={**WEIGHTS, "relevance_floor": floor},
    )
    filters = Filters.current()
    checked: dict[UUID, Memory] = {}
    for query in request.queries:
        started = time.perf_counter()
        context = await retrieve_context(app, caller, query, filters, MAX_TOKEN_BUDGET, checked)
        reply.retrievals.add(
            latency_ms=1000 * (time.perf_counter() - started),
            memory_ids=[str(memory.id) for memory in context.memories[: request.k]],
            tokens=context.tokens,
        )
        await asyncio.sleep(0)  # an embedded index never waits, and other callers need their turn
    app.usage.meter(caller.workspace, "eval")
    return reply
