"""Issuing and listing keys."""

import secrets
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from memoranda.v1 import admin_pb2 as api
from memoranda.v1.options_pb2 import CAPABILITY_ADMIN, Capability
from memoranda_common.access.caller import Caller
from memoranda_common.access.visibility import Subject
from memoranda_common.enums import label, number
from memoranda_common.errors import invalid
from memoranda_common.fields import id_text, optional, optional_id, optional_time, timestamp
from memoranda_common.paging import Page
from memoranda_memory.access.grants import secret_hash
from memoranda_memory.access.workspaces import require_workspace
from memoranda_memory.app import App

_INSERT = """
insert into memory.keys (tenant_id, secret_hash, name, capabilities, workspace_id, application_id, agent_id, user_id,
                         expires_at, requests_per_minute)
values (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s) returning id"""

_LIST = """
select ordinal, id, name, capabilities, workspace_id, application_id, agent_id, user_id, expires_at,
       requests_per_minute, created_at
from memory.keys where memory.reconciled() and tenant_id = %(tenant)s and ordinal > %(after)s
order by ordinal limit %(fetch)s"""


async def create_key(app: App, caller: Caller, request: api.CreateKeyRequest) -> api.CreateKeyResponse:
    if workspace_id := optional_id(request.binding, "workspace_id"):
        await require_workspace(app, caller, workspace_id)
    if CAPABILITY_ADMIN in request.capabilities and request.binding.ListFields():
        raise invalid("capabilities", "holds `admin`, which cannot be bound to a workspace or a subject")
    if (expires_at := optional_time(request, "expires_at")) and expires_at <= datetime.now(UTC):
        raise invalid("expiresAt", "is in the past")
    return await issue(app, caller.tenant_id, request)


async def issue(app: App, tenant_id: UUID, key: api.CreateKeyRequest) -> api.CreateKeyResponse:
    secret = f"mrk_{secrets.token_urlsafe(32)}"
    capabilities = [label(Capability, capability) for capability in dict.fromkeys(key.capabilities)]
    binding = optional_id(key.binding, "workspace_id"), *Subject.of(key.binding)
    limits = optional_time(key, "expires_at"), optional(key, "requests_per_minute")
    key_id = await app.db.value(_INSERT, (tenant_id, secret_hash(secret), key.name, capabilities, *binding, *limits))
    return api.CreateKeyResponse(id=str(key_id), key=secret)


async def list_keys(app: App, caller: Caller, request: api.ListKeysRequest) -> api.ListKeysResponse:
    page = Page.of(request)
    rows, more = page.cut(await app.db.rows(_LIST, {"tenant": caller.tenant_id, **page.parameters}))
    return api.ListKeysResponse(keys=map(_key, rows), **more)


def _key(row: tuple[Any, ...]) -> api.Key:
    _, key_id, name, capabilities, workspace_id, application, agent, user, expires_at, per_minute, created_at = row
    return api.Key(
        id=str(key_id),
        name=name,
        capabilities=[number(Capability, capability) for capability in capabilities],
        workspace_id=id_text(workspace_id),
        application_id=application,
        agent_id=agent,
        user_id=user,
        expires_at=timestamp(expires_at),
        requests_per_minute=per_minute,
        created_at=timestamp(created_at),
    )
