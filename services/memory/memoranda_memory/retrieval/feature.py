from memoranda.v1.memory_pb2 import SearchMemoriesRequest, SearchMemoriesResponse
from memoranda_common.access.caller import Caller
from memoranda_common.fields import optional
from memoranda_memory.app import App, Feature
from memoranda_memory.memories.record import present
from memoranda_memory.retrieval.evaluation import retrieve_for_evaluation
from memoranda_memory.retrieval.filters import Filters
from memoranda_memory.retrieval.retrieve import retrieve

DEFAULT_LIMIT = 10


async def search_memories(app: App, caller: Caller, request: SearchMemoriesRequest) -> SearchMemoriesResponse:
    limit = optional(request, "limit", DEFAULT_LIMIT)
    found = await retrieve(app, caller, request.query, Filters.of(request), limit)
    app.usage.meter(caller.workspace, "search")
    app.usage.count("count", [memory.id for memory, _ in found])
    return SearchMemoriesResponse(
        results=[SearchMemoriesResponse.Result(memory=present(memory, caller), score=score) for memory, score in found]
    )


def feature(app: App) -> Feature:
    return Feature(app.serve(SearchMemories=search_memories, RetrieveForEvaluation=retrieve_for_evaluation))
