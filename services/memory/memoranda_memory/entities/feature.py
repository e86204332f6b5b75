"""Entities are counted at each read from the names kept on the memories, so a name goes with its last memory."""

from memoranda.v1.learning_pb2 import ListEntitiesRequest, ListEntitiesResponse
from memoranda_common.access.caller import Caller
from memoranda_common.paging import Page
from memoranda_memory.app import App, Feature
from memoranda_memory.memories import reach

_BY_MENTIONS = f"""
select * from (
    select min(name), count(*), row_number() over (order by count(*) desc, lower(name)) as place
    from memory.memories m, unnest(m.entities) name
    where {reach.VISIBLE} and {reach.validity()} and m.state = 'active' and m.extraction <> 'consolidation'
    group by lower(name)
) ranked where place > %(after)s order by place limit %(fetch)s"""


async def list_entities(app: App, caller: Caller, request: ListEntitiesRequest) -> ListEntitiesResponse:
    page = Page.of(request)
    rows, more = page.cut(
        await app.db.rows(_BY_MENTIONS, reach.parameters(caller) | page.parameters), lambda row: row[2]
    )
    entities = [ListEntitiesResponse.Entity(name=name, count=count) for name, count, _ in rows]
    return ListEntitiesResponse(entities=entities, **more)


def feature(app: App) -> Feature:
    return Feature(app.serve(ListEntities=list_entities))
