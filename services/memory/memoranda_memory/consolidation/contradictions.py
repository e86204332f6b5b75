"""Conflicts that are left to a person. Superseding, changing or erasing either side closes one."""

from uuid import UUID

from memoranda.v1 import learning_pb2 as api
from memoranda.v1.memory_pb2 import OpenContradiction
from memoranda_common.access.caller import Caller
from memoranda_common.errors import not_found
from memoranda_common.fields import timestamp
from memoranda_common.paging import Page
from memoranda_common.postgres import Database
from memoranda_memory.app import App
from memoranda_memory.explain.links import links_to
from memoranda_memory.memories import reach

MAX_IN_EXPLAIN = 100

_BOTH_REACHED = f"""2 = (
    select count(*) from memory.memories m
    where m.id in (c.earlier_id, c.later_id) and {reach.validity()} and {reach.REACHABLE})"""
_PAGE = f"""
select c.ordinal, c.id, c.earlier_id, c.later_id, c.created_at from memory.contradictions c
where c.workspace_id = %(workspace)s and not c.dismissed and c.ordinal > %(after)s and {_BOTH_REACHED}
order by c.ordinal limit %(fetch)s"""
_OF_MEMORY = f"""
select c.id, case when c.earlier_id = %(id)s then c.later_id else c.earlier_id end from memory.contradictions c
where (c.earlier_id = %(id)s or c.later_id = %(id)s) and not c.dismissed and {_BOTH_REACHED}
order by c.ordinal limit {MAX_IN_EXPLAIN}"""
_DISMISS = (
    f"update memory.contradictions c set dismissed = true where c.id = %(id)s and not c.dismissed and {_BOTH_REACHED}"
)


async def list_contradictions(
    app: App, caller: Caller, request: api.ListContradictionsRequest
) -> api.ListContradictionsResponse:
    page = Page.of(request)
    found = await app.db.rows(_PAGE, {"workspace": caller.workspace} | reach.parameters(caller) | page.parameters)
    rows, more = page.cut(found, lambda row: row[0])
    links = await links_to(app.db, caller, [side for row in rows for side in row[2:4]])
    contradictions = [
        api.Contradiction(id=str(own_id), memories=[links[earlier], links[later]], created_at=timestamp(created_at))
        for _, own_id, earlier, later, created_at in rows
    ]
    return api.ListContradictionsResponse(contradictions=contradictions, **more)


async def dismiss_contradiction(
    app: App, caller: Caller, request: api.DismissContradictionRequest
) -> api.DismissContradictionResponse:
    if not await app.db.execute(_DISMISS, {"id": UUID(request.id), **reach.parameters(caller)}):
        raise not_found("open contradiction")
    return api.DismissContradictionResponse(id=request.id, status="dismissed")


async def contradictions_of(db: Database, caller: Caller, memory_id: UUID) -> list[OpenContradiction]:
    rows = await db.rows(_OF_MEMORY, {"id": memory_id, **reach.parameters(caller)})
    links = await links_to(db, caller, [other for _, other in rows])
    return [OpenContradiction(id=str(own_id), other=links[other]) for own_id, other in rows]
