"""What the operator does: create tenants and issue their admin keys."""

import secrets
from uuid import UUID

from memoranda.v1 import admin_pb2 as api
from memoranda.v1.options_pb2 import CAPABILITY_ADMIN
from memoranda_common.access.caller import Caller
from memoranda_common.errors import not_found
from memoranda_common.fields import timestamp
from memoranda_common.paging import Page
from memoranda_memory.access import keys
from memoranda_memory.app import App

_INSERT = "insert into memory.tenants (name, audience_key) select %s, %s where memory.reconciled() returning id"
_NAME = "select name from memory.tenants where memory.reconciled() and id = %s and deleted_at is null for key share"
_LIST = """
select ordinal, id, name, created_at from memory.tenants
where memory.reconciled() and deleted_at is null and ordinal > %(after)s order by ordinal limit %(fetch)s"""


async def create_tenant(app: App, caller: Caller, request: api.CreateTenantRequest) -> api.CreateTenantResponse:
    async with app.db.transaction():
        tenant_id = await app.db.value(_INSERT, (request.name, secrets.token_bytes(32)))
        return await issue_admin_key(app, caller, api.IssueAdminKeyRequest(id=str(tenant_id)))


async def issue_admin_key(app: App, caller: Caller, request: api.IssueAdminKeyRequest) -> api.CreateTenantResponse:
    tenant_id = UUID(request.id)
    async with app.db.transaction():
        if (name := await app.db.value(_NAME, (tenant_id,))) is None:
            raise not_found("tenant")
        wanted = api.CreateKeyRequest(name=request.name or "admin", capabilities=[CAPABILITY_ADMIN])
        key = await keys.issue(app, tenant_id, wanted)
    return api.CreateTenantResponse(id=str(tenant_id), name=name, api_key=key.key, key_id=key.id)


async def list_tenants(app: App, caller: Caller, request: api.ListTenantsRequest) -> api.ListTenantsResponse:
    page = Page.of(request)
    rows, more = page.cut(await app.db.rows(_LIST, page.parameters))
    tenants = [api.Tenant(id=str(id_), name=name, created_at=timestamp(created)) for _, id_, name, created in rows]
    return api.ListTenantsResponse(tenants=tenants, **more)
