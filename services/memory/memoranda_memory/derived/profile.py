"""A user's profile is a view of their memories, with no copy of its own."""

from memoranda.v1.learning_pb2 import GetProfileRequest, GetProfileResponse
from memoranda_common.access.caller import Caller
from memoranda_common.errors import invalid
from memoranda_common.fields import optional
from memoranda_common.paging import Page
from memoranda_memory.app import App
from memoranda_memory.memories import reach

DEFAULT_LINES = 500

_LINES = f"""
select m.ordinal, m.id, m.content from memory.memories m
where m.workspace_id = %(workspace)s and m.user_id = %(user)s and m.ordinal > %(after)s
  and m.type in ('fact', 'preference') and m.state = 'active' and m.valid_from <= clock_timestamp() + interval '5 s'
  and {reach.validity()} and {reach.VISIBLE}
order by m.ordinal limit %(fetch)s"""


async def get_profile(app: App, caller: Caller, request: GetProfileRequest) -> GetProfileResponse:
    if caller.subject.user_id is None:
        raise invalid("userId", "is required")
    page = Page.of(request)._replace(limit=optional(request, "limit", DEFAULT_LINES))
    whose = {"workspace": caller.workspace, "user": caller.subject.user_id}
    rows, more = page.cut(await app.db.rows(_LINES, whose | reach.parameters(caller) | page.parameters), lambda r: r[0])
    lines = [GetProfileResponse.Line(memory_id=str(memory_id), text=text) for _, memory_id, text in rows]
    return GetProfileResponse(lines=lines, **more)
