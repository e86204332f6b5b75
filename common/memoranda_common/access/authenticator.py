"""Turning a bearer key into what it may do. Keys live in the memory service; answers are cached briefly."""

import time
from collections.abc import Awaitable, Callable
from uuid import UUID

from cachetools import TTLCache

from memoranda.v1.internal_pb2 import AuthenticateRequest, Grant
from memoranda.v1.internal_pb2_grpc import InternalMemoryServiceStub
from memoranda_common.access.caller import Key
from memoranda_common.errors import ApiError
from memoranda_common.fields import id_text
from memoranda_common.rpc.channels import DEADLINE, channel_to, internal_metadata

CACHE_SECONDS = 2  # a revoked key must be refused everywhere within five
Lookup = Callable[[str, UUID | None, bool], Awaitable[Grant]]  # the fields of an `AuthenticateRequest`


class Authenticator:
    def __init__(self, lookup: Lookup) -> None:
        self.look_up = lookup
        self._keys: TTLCache[tuple[str, UUID | None], Key] = TTLCache(10_000, CACHE_SECONDS)

    @staticmethod
    def through_memory_service() -> "Authenticator":
        memory = InternalMemoryServiceStub(channel_to("memory"))

        async def lookup(secret: str, workspace_id: UUID | None, uncounted: bool) -> Grant:
            request = AuthenticateRequest(key=secret, workspace_id=id_text(workspace_id), uncounted=uncounted)
            return await memory.Authenticate(request, metadata=internal_metadata(), timeout=DEADLINE)

        return Authenticator(lookup)

    async def authenticate(self, secret: str, workspace_id: UUID | None, uncounted: bool = False) -> Key:
        key = self._keys.get((secret, workspace_id))
        if key is None:
            key = Key.of(await self.look_up(secret, workspace_id, uncounted))
            if not key.grant.rate_limited:
                self._keys[secret, workspace_id] = key
        if key.grant.HasField("expires_at") and key.grant.expires_at.ToNanoseconds() <= time.time_ns():
            raise ApiError("unauthenticated", "the key has expired")
        return key

    def forget(self) -> None:
        """Drop the cache, so that this process sees a revocation or a deleted workspace at once."""
        self._keys.clear()
