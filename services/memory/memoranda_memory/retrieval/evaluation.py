"""The memory service's part of an evaluation: the real context retrieval, leaving no trace but the meter's."""

import asyncio
import time
from collections import deque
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

LANES = 2  # one case is ranked while the next is embedded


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
    waiting = deque((query, reply.retrievals.add()) for query in request.queries)

    async def lane() -> None:
        try:
            while waiting:
                query, retrieval = waiting.popleft()
                started = time.perf_counter()
                context = await retrieve_context(app, caller, query, filters, MAX_TOKEN_BUDGET, checked)
                retrieval.latency_ms = 1000 * (time.perf_counter() - started)
                retrieval.memory_ids.extend(str(memory.id) for memory in context.memories[: request.k])
                retrieval.tokens = context.tokens
        finally:
            waiting.clear()  # a failure stops the other lane too

    await asyncio.gather(*(lane() for _ in range(LANES)))
    app.usage.meter(caller.workspace, "eval")
    return reply
