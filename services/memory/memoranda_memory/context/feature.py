from functools import partial

from memoranda.v1.learning_pb2 import GetContextRequest, GetContextResponse
from memoranda_common.access.caller import Caller
from memoranda_common.fields import optional
from memoranda_common.workers import Worker
from memoranda_memory.app import App, Feature
from memoranda_memory.context import receipts
from memoranda_memory.context.packing import DEFAULT_TOKEN_BUDGET
from memoranda_memory.retrieval.filters import Filters
from memoranda_memory.retrieval.retrieve import retrieve_context


async def get_context(app: App, caller: Caller, request: GetContextRequest) -> GetContextResponse:
    budget = optional(request, "token_budget", DEFAULT_TOKEN_BUDGET)
    packed = await retrieve_context(app, caller, request.query, Filters.of(request), budget)
    memory_ids = [memory.id for memory in packed.memories]
    receipt_id = await receipts.issue(app.db, caller, packed.memories, optional(request, "run_id"))
    app.usage.meter(caller.workspace, "context")
    app.usage.count("count", memory_ids)
    app.usage.count("injected", memory_ids)
    return GetContextResponse(
        text=packed.text, tokens=packed.tokens, memory_ids=map(str, memory_ids), receipt_id=str(receipt_id)
    )


def feature(app: App) -> Feature:
    return Feature(
        app.serve(GetContext=get_context, GiveFeedback=receipts.give_feedback),
        workers=[Worker("expiry of receipts", partial(receipts.expire, app.db), 600)],
    )
