"""What use cases work with, and how a feature plugs in."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import UUID

from google.protobuf.message import Message

from memoranda_common.access.authenticator import Authenticator
from memoranda_common.access.caller import Caller
from memoranda_common.postgres import Database
from memoranda_common.rpc.idempotency import Refill
from memoranda_common.rpc.service import Resource, UseCase
from memoranda_common.workers import Worker
from memoranda_memory.access.policy import Policies
from memoranda_memory.index.search_index import SearchIndex
from memoranda_memory.usage.counters import Usage

if TYPE_CHECKING:
    from memoranda_memory.memories.journal import Journal

Withdrawal = Callable[["Journal", Sequence[UUID]], Awaitable[None]]


@dataclass(frozen=True)
class App:
    db: Database
    index: SearchIndex
    authenticator: Authenticator
    policies: Policies
    usage: Usage
    # Features add what must happen, in the same transaction, when these memories' text may no longer be used.
    withdrawals: list[Withdrawal] = field(default_factory=list)

    async def withdraw_text(self, journal: "Journal", memory_ids: Sequence[UUID]) -> None:
        for withdrawal in self.withdrawals:
            await withdrawal(journal, memory_ids)

    def serve(self, **use_cases: Callable[["App", Caller, Any], Any]) -> dict[str, UseCase]:
        """Use cases by the name of their RPC, bound to this app."""
        return {name: partial(use_case, self) for name, use_case in use_cases.items()}


@dataclass(frozen=True)
class Feature:
    """One folder's part of the service. The fields mean what those of `Service` do."""

    use_cases: Mapping[str, UseCase] = field(default_factory=dict)
    refills: Mapping[type[Message], Refill] = field(default_factory=dict)
    resources: Sequence[Resource] = ()
    workers: Sequence[Worker] = ()
    checks: Sequence[Callable[[], Awaitable[object]]] = ()
