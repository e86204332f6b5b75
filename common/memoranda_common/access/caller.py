"""An authenticated caller: a key, and the workspace and subject that it acts for."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from memoranda.v1.internal_pb2 import Grant, OnBehalf
from memoranda.v1.options_pb2 import Capability
from memoranda.v1.resources_pb2 import Scope
from memoranda_common.access import visibility
from memoranda_common.access.visibility import NOBODY, Subject
from memoranda_common.enums import label, number
from memoranda_common.errors import ApiError, invalid, not_found
from memoranda_common.fields import optional_id

_REST_NAMES = ("applicationId", "agentId", "userId")
_ORDINARY_CAPABILITIES = ("read", "write", "delete", "share", "promote")


class Actor(NamedTuple):
    """Who made a change, as the history and the feed name them."""

    name: str
    role: str


SYSTEM = Actor("system", "system")


@dataclass(frozen=True, slots=True)
class Key:
    """A grant, parsed once so that it can be cached."""

    grant: Grant
    tenant_id: UUID  # the nil UUID for the operator and for other services
    workspace_id: UUID | None
    capabilities: frozenset[str]
    binding: Subject

    @staticmethod
    def of(grant: Grant) -> "Key":
        return Key(
            grant,
            UUID(grant.tenant_id) if grant.tenant_id else UUID(int=0),
            optional_id(grant, "workspace_id"),
            frozenset(label(Capability, capability) for capability in grant.capabilities),
            Subject.of(grant.binding),
        )

    def without_curate(self) -> "Key":
        """The key as a model may use it: no wider reach than its subject's, and no quarantined text."""
        if not self.can("curate"):
            return self
        grant = Grant()
        grant.CopyFrom(self.grant)
        grant.capabilities[:] = [number(Capability, name) for name in _ORDINARY_CAPABILITIES if self.can(name)]
        return Key.of(grant)

    def can(self, capability: str) -> bool:
        return capability in self.capabilities or "admin" in self.capabilities

    def require(self, capability: str, purpose: str = "this") -> None:
        if not self.can(capability):
            raise ApiError("forbidden", f"the key needs the `{capability}` capability for {purpose}")


@dataclass(frozen=True, slots=True)
class Caller:
    key: Key
    subject: Subject  # what was named, with the key's binding filled in
    named: Subject

    @staticmethod
    def of(key: Key, scope: Scope) -> "Caller":
        named = Subject.of(scope)
        for name, bound, given in zip(_REST_NAMES, key.binding, named, strict=True):
            if bound is not None and given is not None and given != bound:
                raise ApiError("forbidden", f"the key is bound to another {name}")
        if key.workspace_id is None and (scope.HasField("workspace_id") or key.grant.binding.HasField("workspace_id")):
            raise not_found("workspace")
        return Caller(
            key, Subject._make(bound or given for bound, given in zip(key.binding, named, strict=True)), named
        )

    @staticmethod
    def forwarded(caller: OnBehalf) -> "Caller":
        return Caller.of(Key.of(caller.grant), caller.scope)

    def forward(self) -> OnBehalf:
        return OnBehalf(grant=self.key.grant, scope=Scope(**self.named._asdict()))

    @property
    def tenant_id(self) -> UUID:
        return self.key.tenant_id

    @property
    def workspace_id(self) -> UUID | None:
        return self.key.workspace_id

    @property
    def workspace(self) -> UUID:
        """The workspace, where one must have been named."""
        if self.key.workspace_id is None:
            raise invalid("workspaceId", "is required")
        return self.key.workspace_id

    @property
    def audience_key(self) -> bytes:
        return self.key.grant.audience_key

    @property
    def audiences(self) -> list[UUID]:
        return list(visibility.audiences(self.audience_key, self.workspace_id, self.subject))

    @property
    def reaches_all(self) -> bool:
        """A curator who acts for no subject reaches the whole workspace by id and by listing, never by search."""
        return self.subject == NOBODY and self.workspace_id is not None and self.key.can("curate")

    @property
    def actor(self) -> Actor:
        agent = self.subject.agent_id
        return Actor(self.key.grant.key_name, "key") if agent is None else Actor(agent, "agent")


ANOTHER_SERVICE = Caller(Key.of(Grant()), NOBODY, NOBODY)
