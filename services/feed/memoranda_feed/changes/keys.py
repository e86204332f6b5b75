"""Checking a key again while the stream that it opened goes on."""

from contextvars import ContextVar
from uuid import UUID

from memoranda_common.access.authenticator import Authenticator
from memoranda_common.access.caller import Caller, Key
from memoranda_common.errors import not_found

_secret: ContextVar[str] = ContextVar("the key of the call that this task serves")


class RecheckingAuthenticator(Authenticator):
    async def authenticate(self, secret: str, workspace_id: UUID | None) -> Key:
        _secret.set(secret)
        return await super().authenticate(secret, workspace_id)

    async def recheck(self, caller: Caller) -> None:
        """Raises if the current call's key has been revoked or has expired, or its workspace is gone."""
        if (await self.authenticate(_secret.get(), caller.workspace)).workspace_id is None:
            raise not_found("workspace")
