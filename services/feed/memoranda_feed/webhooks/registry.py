"""What an admin does with webhooks."""

import secrets
from dataclasses import dataclass
from operator import itemgetter
from typing import Any
from uuid import UUID

from google.protobuf.empty_pb2 import Empty

from memoranda.v1 import feed_pb2 as feed
from memoranda_common.access.caller import Caller
from memoranda_common.enums import label, number
from memoranda_common.errors import not_found
from memoranda_common.fields import optional, timestamp
from memoranda_common.paging import Page
from memoranda_common.postgres import Database
from memoranda_feed.webhooks.message import SECRET_BYTES, shown
from memoranda_feed.webhooks.sender import Sender

DEFAULT_OVERLAP_SECONDS = 86_400

_IN_REACH = "tenant_id = %(tenant)s and workspace_id = coalesce(%(workspace)s, workspace_id) and closed_at is null"
# Takes the feed's lock, so that the webhook starts exactly at its head and cannot slip past an erasure.
_CREATE = """
with locked as (
    insert into feed.feeds as f (id, tenant_id, head) values (%(workspace)s, %(tenant)s, 0)
    on conflict (id) do update set head = f.head where not f.closed returning head)
insert into feed.webhooks (tenant_id, workspace_id, url, actions, secret, queued_through)
select %(tenant)s, %(workspace)s, %(url)s, %(actions)s::text[]::feed.action[], %(secret)s, head from locked
returning id::text"""
_LIST = f"""
select ordinal, id::text, workspace_id::text, url, actions::text[], disabled, created_at from feed.webhooks
where {_IN_REACH} and ordinal > %(after)s order by ordinal limit %(fetch)s"""
_DELETE = f"delete from feed.webhooks where id = %(id)s and {_IN_REACH}"
_ROTATE = f"""
update feed.webhooks
set secret = %(secret)s, old_secret = secret, old_secret_until = now() + %(overlap)s::int * interval '1 s'
where id = %(id)s and {_IN_REACH} returning id::text"""
_FIND = f"select workspace_id from feed.webhooks where id = %(id)s and {_IN_REACH}"
_DELIVERIES = """
select seq, (select id::text from feed.changes where feed_id = %(workspace)s and seq = d.seq),
       status, attempts, last_status_code, last_error, last_attempt_at, next_attempt_at, created_at
from feed.deliveries d where webhook_id = %(id)s and seq > %(after)s order by seq limit %(fetch)s"""


@dataclass(frozen=True)
class Registry:
    db: Database
    sender: Sender

    async def create(self, caller: Caller, request: feed.CreateWebhookRequest) -> feed.WebhookSecret:
        await self.sender.check_url(request.url)
        actions = [label(feed.ChangeAction, action) for action in sorted(set(request.actions))]
        return await self._with_new_secret(_CREATE, _reach(caller, url=request.url, actions=actions), "workspace")

    async def rotate_secret(self, caller: Caller, request: feed.RotateWebhookSecretRequest) -> feed.WebhookSecret:
        overlap = optional(request, "overlap_seconds", DEFAULT_OVERLAP_SECONDS)
        return await self._with_new_secret(_ROTATE, _reach(caller, id=UUID(request.id), overlap=overlap), "webhook")

    async def delete(self, caller: Caller, request: feed.DeleteWebhookRequest) -> Empty:
        if not await self.db.execute(_DELETE, _reach(caller, id=UUID(request.id))):
            raise not_found("webhook")
        return Empty()

    async def list_webhooks(self, caller: Caller, request: feed.ListWebhooksRequest) -> feed.ListWebhooksResponse:
        page = Page.of(request)
        rows, continuation = page.cut(await self.db.rows(_LIST, _reach(caller, **page.parameters)), itemgetter(0))
        webhooks = [
            feed.Webhook(
                id=webhook_id,
                workspace_id=workspace_id,
                url=url,
                actions=[number(feed.ChangeAction, action) for action in actions],
                disabled=disabled,
                created_at=timestamp(created_at),
            )
            for _, webhook_id, workspace_id, url, actions, disabled, created_at in rows
        ]
        return feed.ListWebhooksResponse(webhooks=webhooks, **continuation)

    async def list_deliveries(self, caller: Caller, request: feed.ListDeliveriesRequest) -> feed.ListDeliveriesResponse:
        webhook_id, page = UUID(request.id), Page.of(request)
        if not (workspace_id := await self.db.value(_FIND, _reach(caller, id=webhook_id))):
            raise not_found("webhook")
        found = await self.db.rows(_DELIVERIES, {"id": webhook_id, "workspace": workspace_id, **page.parameters})
        rows, continuation = page.cut(found, itemgetter(0))
        deliveries = [
            feed.Delivery(
                id=change_id,
                status=status,
                attempts=attempts,
                last_status_code=status_code,
                last_error=error,
                last_attempt_at=timestamp(last_attempt_at),
                next_attempt_at=timestamp(next_attempt_at),
                created_at=timestamp(created_at),
            )
            for _, change_id, status, attempts, status_code, error, last_attempt_at, next_attempt_at, created_at in rows
        ]
        return feed.ListDeliveriesResponse(deliveries=deliveries, **continuation)

    async def _with_new_secret(self, statement: str, parameters: dict[str, Any], needs: str) -> feed.WebhookSecret:
        secret = secrets.token_bytes(SECRET_BYTES)
        if not (webhook_id := await self.db.value(statement, parameters | {"secret": secret})):
            raise not_found(needs)
        return feed.WebhookSecret(id=webhook_id, secret=shown(secret))


def _reach(caller: Caller, **parameters: Any) -> dict[str, Any]:
    return {"tenant": caller.tenant_id, "workspace": caller.workspace_id, **parameters}
