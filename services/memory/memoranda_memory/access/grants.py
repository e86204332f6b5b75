"""Looking a key up: what it may do, and whether it is within its rate limit."""

import hashlib
import hmac
import math
from uuid import UUID

import msgspec

from memoranda.v1.internal_pb2 import Grant
from memoranda.v1.options_pb2 import Capability
from memoranda.v1.resources_pb2 import Scope
from memoranda_common import settings
from memoranda_common.enums import number
from memoranda_common.errors import ApiError
from memoranda_common.fields import id_text, timestamp
from memoranda_common.postgres import Database

_FIND = """
select k.id, k.name, k.tenant_id, k.capabilities, k.workspace_id, k.application_id, k.agent_id, k.user_id,
       k.expires_at, k.requests_per_minute, t.audience_key, w.id
from memory.keys k
join memory.tenants t on t.id = k.tenant_id and t.deleted_at is null
left join memory.workspaces w on w.id = coalesce(%(workspace)s::uuid, k.workspace_id)
     and w.id = coalesce(k.workspace_id, w.id) and w.tenant_id = k.tenant_id and w.deleted_at is null
where memory.reconciled() and k.secret_hash = %(hash)s"""

_TAKE_TOKEN = """
insert into memory.rate_limits as bucket (key_id, full_at)
select id, now() + interval '1 minute' / requests_per_minute from memory.keys where id = %s for key share
on conflict (key_id) do update set full_at = greatest(bucket.full_at, now()) + (excluded.full_at - now())
where greatest(bucket.full_at, now()) + (excluded.full_at - now()) <= now() + interval '1 minute'"""


class OperatorSettings(msgspec.Struct, frozen=True):
    operator_key: str


def secret_hash(secret: str) -> bytes:
    """A key is 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).digest()


class Grants:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._operator_hash = secret_hash(settings.load(OperatorSettings).operator_key)

    async def look_up(self, secret: str, workspace_id: UUID | None, uncounted: bool) -> Grant:
        digest = secret_hash(secret)
        if hmac.compare_digest(digest, self._operator_hash):
            return Grant(operator=True)
        row = await self._db.row(_FIND, {"hash": digest, "workspace": workspace_id})
        if row is None:
            raise ApiError("unauthenticated", "the key is unknown or revoked")
        key_id, name, tenant_id, capabilities, bound_workspace, application, agent, user, *rest = row
        expires_at, per_minute, audience_key, reached_workspace = rest
        if per_minute and not uncounted and not await self._db.execute(_TAKE_TOKEN, (key_id,)):
            detail = f"the key is limited to {per_minute} requests a minute"
            raise ApiError("rate_limited", detail, retryAfter=math.ceil(60 / per_minute))
        return Grant(
            key_id=str(key_id),
            key_name=name,
            tenant_id=str(tenant_id),
            capabilities=[number(Capability, capability) for capability in capabilities],
            binding=Scope(
                workspace_id=id_text(bound_workspace), application_id=application, agent_id=agent, user_id=user
            ),
            workspace_id=id_text(reached_workspace),
            audience_key=audience_key,
            rate_limited=per_minute is not None,
            expires_at=timestamp(expires_at),
        )
