"""Reading one memory, and listing them."""

from uuid import UUID

from memoranda.v1 import memory_pb2 as api
from memoranda.v1 import resources_pb2 as resources
from memoranda_common.access.caller import Caller
from memoranda_common.enums import label
from memoranda_common.fields import optional_time
from memoranda_common.paging import Page
from memoranda_memory.app import App
from memoranda_memory.memories import reach
from memoranda_memory.memories.record import COLUMNS, Memory, present

_OF_WORKSPACE = f"""
select {COLUMNS} from memory.memories m where m.workspace_id = %(whole_workspace)s and {{filters}}
order by m.ordinal limit %(fetch)s"""

# One ordered index scan per audience, so that a page costs the same however many memories there are.
_OF_AUDIENCES = f"""
select {COLUMNS} from unnest(%(audiences)s::uuid[]) reader (audience), lateral
    (select * from memory.memories m where m.audience = reader.audience and {{filters}}
     order by m.ordinal limit %(fetch)s) m
order by m.ordinal limit %(fetch)s"""


async def get_memory(app: App, caller: Caller, request: api.GetMemoryRequest) -> resources.Memory:
    return present(await reach.find(app.db, caller, UUID(request.id)), caller)


async def list_memories(app: App, caller: Caller, request: api.ListMemoriesRequest) -> api.ListMemoriesResponse:
    whole_workspace = request.reach == resources.REACH_ALL
    if whole_workspace:
        reach.require_whole_workspace(caller)
    page, as_of = Page.of(request), optional_time(request, "as_of")
    state = label(resources.MemoryState, request.state, "active")
    filters = [
        reach.SERVABLE,
        "m.ordinal > %(after)s",
        f"m.state = '{state}'",  # an enum's label, inline so that the planner can choose the review queue's index
        # A memory that waits for review stays in the queue whatever its validity.
        reach.validity(request.include_superseded or state != "active", as_of),
    ]
    optional_filters = {
        f"m.type = '{label(resources.MemoryType, request.type)}'": request.type,  # inline too, for its index
        "m.tags @> %(tags)s::text[]": request.tag,
        "m.run_id = %(run_id)s": request.run_id,
        "m.review_state = 'stale'": request.review_state,
    }
    filters += [condition for condition, given in optional_filters.items() if given]
    query = (_OF_WORKSPACE if whole_workspace else _OF_AUDIENCES).format(filters=" and ".join(filters))
    values = {"tags": list(request.tag), "run_id": request.run_id, "as_of": as_of}
    found = await app.db.records(Memory, query, values | reach.parameters(caller) | page.parameters)
    memories, more = page.cut(found, lambda memory: memory.ordinal)
    return api.ListMemoriesResponse(memories=[present(memory, caller) for memory in memories], **more)
