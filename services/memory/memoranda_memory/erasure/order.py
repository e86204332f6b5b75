"""A ledger entry that is being carried out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from memoranda.v1.ledger_pb2 import ErasureOrigin, ErasureTarget, LedgerEntry, LedgerIdentity
from memoranda_common.access.caller import SYSTEM, Actor
from memoranda_common.access.pseudonyms import Held
from memoranda_common.fields import optional_id

IN_BATCHES = ("subject", "workspace", "tenant")


@dataclass(frozen=True)
class Order:
    ledger: LedgerIdentity
    entry: LedgerEntry
    origin: ErasureOrigin | None = None

    @property
    def kind(self) -> str:
        return self.entry.kind

    @cached_property
    def id(self) -> UUID:
        return UUID(self.entry.id)

    @cached_property
    def tenant_id(self) -> UUID:
        return UUID(self.entry.tenant_id)

    @cached_property
    def workspace_id(self) -> UUID | None:
        return optional_id(self.entry, "workspace_id")

    @cached_property
    def target_ids(self) -> list[UUID]:
        return [UUID(target.memory_id) for target in self.entry.targets]

    @cached_property
    def held(self) -> Held:
        return Held(self.ledger, self.entry.holds)

    @property
    def actor(self) -> Actor:
        return Actor(self.origin.actor, self.origin.actor_role) if self.origin and self.origin.actor else SYSTEM

    def listing(self, targets: Sequence[ErasureTarget]) -> "Order":
        """The same order, as if its entry had named these memories."""
        entry = LedgerEntry(targets=targets)
        entry.MergeFrom(self.entry)
        return replace(self, entry=entry)


class Progress(NamedTuple):
    """An entry's row in `erasures`."""

    applied: bool
    erased: int
    kept: int
    at_workspace: UUID
    at_ordinal: int
