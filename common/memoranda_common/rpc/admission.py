"""Deciding whether a request may run: its key, its capability, its limits and its workspace, in that order."""

import hmac
from collections.abc import Mapping
from uuid import UUID

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

from memoranda.v1 import options_pb2 as options
from memoranda.v1.resources_pb2 import Scope
from memoranda_common import settings
from memoranda_common.access.authenticator import Authenticator
from memoranda_common.access.caller import ANOTHER_SERVICE, Caller, Key
from memoranda_common.enums import label
from memoranda_common.errors import ApiError, invalid
from memoranda_common.rpc.annotations import operation_of
from memoranda_common.rpc.validation import UUID_FORM, validate

_NO_SCOPE = Scope()


class Admission:
    """The gate of one method."""

    def __init__(self, method: MethodDescriptor, authenticator: Authenticator) -> None:
        self._authenticator = authenticator
        self._operation = operation_of(method)
        self._needs = label(options.Capability, self._operation.needs)
        self._scoped = "scope" in method.input_type.fields_by_name
        self._internal_secret = settings.load(settings.Internal).internal_secret.encode()

    async def admit(self, metadata: Mapping[str, str], request: Message, uncounted: bool = False) -> Caller:
        scheme, _, secret = metadata.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (secret := secret.strip()):
            raise ApiError("unauthenticated", "send a key as `Authorization: Bearer KEY`")
        if self._operation.internal:
            if not hmac.compare_digest(secret.encode(), self._internal_secret):
                raise ApiError("unauthenticated", "only Memoranda's own services may call this method")
            return ANOTHER_SERVICE
        scope: Scope = getattr(request, "scope", _NO_SCOPE)
        named_workspace = UUID(scope.workspace_id) if UUID_FORM.fullmatch(scope.workspace_id) else None
        key = await self._authenticator.authenticate(secret, named_workspace, uncounted)
        if "memoranda-without-curate" in metadata:
            key = key.without_curate()
        self._authorise(key)
        validate(request)
        caller = Caller.of(key, scope)
        if self._scoped and caller.workspace_id is None and not self._may_omit_workspace(key):
            raise invalid("workspaceId", "is required")
        return caller

    def _authorise(self, key: Key) -> None:
        if key.grant.operator:
            if not self._operation.operator:
                raise ApiError("forbidden", "the operator key only manages tenants; use a tenant's key")
        elif self._needs:
            key.require(self._needs)
        else:
            raise ApiError("forbidden", "this needs the operator key")

    def _may_omit_workspace(self, key: Key) -> bool:
        rule = self._operation.workspace
        return rule == options.WORKSPACE_RULE_OPTIONAL or (
            rule == options.WORKSPACE_RULE_ADMIN_MAY_OMIT and key.can("admin")
        )
