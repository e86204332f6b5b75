"""Pages of the feed. Each filter has an index in seq order, so a page costs the same however long the feed is."""

from dataclasses import dataclass
from functools import partial
from uuid import UUID

from memoranda.v1.feed_pb2 import (
    Change,
    ChangeAction,
    ListChangesRequest,
    ListChangesResponse,
    ListTenantChangesRequest,
    WatchChangesRequest,
)
from memoranda_common.access.caller import Caller
from memoranda_common.enums import label, numbers
from memoranda_common.fields import optional, optional_id
from memoranda_common.paging import Page
from memoranda_common.postgres import Database
from memoranda_feed.changes.rows import COLUMNS, change_of

Request = ListChangesRequest | ListTenantChangesRequest | WatchChangesRequest

_ALL = f"""
select {COLUMNS} from feed.changes c where feed_id = %(feed)s and seq > %(after)s order by seq limit %(fetch)s"""

# `materialized` keeps the planner from walking the whole feed in seq order in search of a few rows.
_OF_MEMORY = f"""
with c as materialized (select * from feed.changes where memory_id = %(memory)s)
select {COLUMNS} from c
where feed_id = %(feed)s and seq > %(after)s and action::text = any(%(actions)s)
  and (%(audiences)s::uuid[] is null or audience = any(%(audiences)s))
order by seq limit %(fetch)s"""

# Merges the first rows of each index range. Only the intended index can serve a range that is spelt as a comparison
# of rows; given `action = x order by seq`, the planner may filter the primary key instead.
_MERGED = f"""
select {COLUMNS} from feed.changes c
where feed_id = %(feed)s and seq = any(array(
    select seq from {{ranges}}, lateral (
        select seq from feed.changes
        where feed_id = %(feed)s and {{equal}}
          and (action, seq) > (wanted::feed.action, %(after)s) and action <= wanted::feed.action
        order by action, seq limit %(fetch)s) firsts
    order by seq limit %(fetch)s))
order by seq"""
_ACTIONS = "unnest(%(actions)s::text[]) wanted"
_OF_ACTION = _MERGED.format(ranges=_ACTIONS, equal="true")
_OF_AUDIENCES = _MERGED.format(ranges=f"{_ACTIONS}, unnest(%(audiences)s::uuid[]) reader", equal="audience = reader")


@dataclass(frozen=True)
class Listing:
    db: Database

    async def list_changes(self, caller: Caller, request: ListChangesRequest) -> ListChangesResponse:
        return await self._page(caller, caller.workspace, request)

    async def list_tenant_changes(self, caller: Caller, request: ListTenantChangesRequest) -> ListChangesResponse:
        return await self._page(caller, None, request)

    async def read(self, caller: Caller, workspace_id: UUID | None, request: Request, page: Page) -> list[Change]:
        """The page's rows, and one more if there is one."""
        action, memory = label(ChangeAction, request.action), optional_id(request, "memory_id")
        audiences = None if caller.subject.user_id is None else caller.audiences
        since = -(-request.since.ToNanoseconds() // 1000)  # a seq is its row's time in microseconds
        parameters = page._replace(after=max(page.after, since - 1)).parameters | {
            "feed": workspace_id or caller.tenant_id,
            "memory": memory,
            "actions": [action] if action else list(numbers(ChangeAction.DESCRIPTOR)),
            "audiences": audiences,
        }
        query = _OF_MEMORY if memory else _OF_AUDIENCES if audiences else _OF_ACTION if action else _ALL
        return await self.db.records(partial(change_of, workspace_id), query, parameters)

    async def _page(self, caller: Caller, workspace_id: UUID | None, request: Request) -> ListChangesResponse:
        page = Page.of(request)
        found = await self.read(caller, workspace_id, request, page)
        rows = found[: page.limit]
        cursor = rows[-1].seq if rows else optional(request, "cursor")
        return ListChangesResponse(rows=rows, next_cursor=cursor, has_more=len(found) > page.limit)
