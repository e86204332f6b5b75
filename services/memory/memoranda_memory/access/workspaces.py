"""Creating and listing workspaces, and setting their policy."""

import json
from datetime import datetime
from uuid import UUID

from memoranda.v1 import admin_pb2 as api
from memoranda_common.access.caller import Caller
from memoranda_common.enums import label, number
from memoranda_common.errors import not_found
from memoranda_common.fields import optional, timestamp
from memoranda_common.paging import Page
from memoranda_memory.access.policy import COLUMNS, Policy
from memoranda_memory.app import App
from memoranda_memory.memories.journal import changing

_INSERT = f"""
insert into memory.workspaces (tenant_id, name, {COLUMNS})
select id, %s, %s::integer, %s, %s, %s from memory.tenants where id = %s and deleted_at is null for key share
returning id, name, created_at"""
_OF_TENANT = "from memory.workspaces where memory.reconciled() and tenant_id = %(tenant)s and deleted_at is null"
_LIST = f"select ordinal, id, name, created_at {_OF_TENANT} and ordinal > %(after)s order by ordinal limit %(fetch)s"
_SET_POLICY = f"update memory.workspaces set ({COLUMNS}) = (%s, %s, %s, %s) where id = %s"


async def create_workspace(app: App, caller: Caller, request: api.CreateWorkspaceRequest) -> api.Workspace:
    if (row := await app.db.row(_INSERT, (request.name, *Policy(), caller.tenant_id))) is None:
        raise not_found("tenant")
    return _workspace(*row)


async def list_workspaces(app: App, caller: Caller, request: api.ListWorkspacesRequest) -> api.ListWorkspacesResponse:
    page = Page.of(request)
    rows, more = page.cut(await app.db.rows(_LIST, {"tenant": caller.tenant_id, **page.parameters}))
    return api.ListWorkspacesResponse(workspaces=[_workspace(*row[1:]) for row in rows], **more)


async def require_workspace(app: App, caller: Caller, workspace_id: UUID) -> None:
    if not await app.db.rows(f"select {_OF_TENANT} and id = %(id)s", {"tenant": caller.tenant_id, "id": workspace_id}):
        raise not_found("workspace")


async def get_policy(app: App, caller: Caller, request: api.GetPolicyRequest) -> api.Policy:
    await require_workspace(app, caller, UUID(request.id))
    return _policy_message(await app.policies.read(UUID(request.id)))


async def set_policy(app: App, caller: Caller, request: api.SetPolicyRequest) -> api.Policy:
    workspace_id, given, default = UUID(request.id), request.policy, Policy()
    policy = Policy(
        optional(given, "retention_days"),
        label(api.SecretHandling, given.secret_handling, default.secret_handling),
        optional(given, "consolidation", default.consolidation),
        optional(given, "relevance_floor", default.relevance_floor),
    )
    async with changing(app, caller.actor) as journal:
        await require_workspace(app, caller, workspace_id)
        before = await app.policies.read(workspace_id, lock=True)
        await app.db.execute(_SET_POLICY, (*policy, workspace_id))
        journal.announce_policy(caller.tenant_id, workspace_id, _feed_values(before), _feed_values(policy))
    app.policies.forget(workspace_id)
    return _policy_message(policy)


def _workspace(workspace_id: UUID, name: str, created_at: datetime) -> api.Workspace:
    return api.Workspace(id=str(workspace_id), name=name, created_at=timestamp(created_at))


def _policy_message(policy: Policy) -> api.Policy:
    return api.Policy(**policy._asdict() | {"secret_handling": number(api.SecretHandling, policy.secret_handling)})


def _feed_values(policy: Policy) -> dict[str, str]:
    return {name: json.dumps(value).strip('"') for name, value in policy._asdict().items()}
