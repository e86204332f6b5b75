"""Every request that removes something: plan it, write it to the ledger, carry it out."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta

from google.protobuf.empty_pb2 import Empty

from memoranda.v1 import erasure_pb2 as api
from memoranda.v1.ledger_pb2 import ErasureOrigin, ErasurePlan, LedgerEntry, PlanExpiryRequest
from memoranda.v1.resources_pb2 import Scope
from memoranda_common.access.authenticator import Authenticator
from memoranda_common.access.caller import Caller
from memoranda_common.errors import ApiError, invalid, not_found
from memoranda_common.fields import optional
from memoranda_common.postgres import Database
from memoranda_erasure.holds import Holds
from memoranda_erasure.jobs import BACKGROUND_DEADLINE, LEASE, Jobs, Outcome
from memoranda_erasure.ledger import Ledger
from memoranda_erasure.redaction import Redaction, call
from memoranda_erasure.status import Status


@dataclass(frozen=True)
class Erasing:
    db: Database
    ledger: Ledger
    redaction: Redaction
    jobs: Jobs
    holds: Holds
    status: Status
    authenticator: Authenticator

    async def delete_memory(self, caller: Caller, request: api.DeleteMemoryRequest) -> api.MemoryErasure:
        try:
            plan = await self.redaction.plan(caller, "memory", id=request.id, cascade=request.cascade)
        except ApiError as error:
            if error.code == "not_found" and await self.status.is_unfinished(caller, request.id):
                return api.MemoryErasure(memory_id=request.id, status=api.ERASURE_STATUS_PENDING)
            raise
        entry, is_new, outcome = await self._erase_now(caller, plan)
        if outcome is not Outcome.COMPLETE:
            return api.MemoryErasure(memory_id=request.id, status=api.ERASURE_STATUS_PENDING, erasure_id=entry.id)
        if not is_new:
            raise not_found("memory")
        return api.MemoryErasure(memory_id=request.id, status=api.ERASURE_STATUS_COMPLETE, erasure_id=entry.id)

    async def erase_subject(self, caller: Caller, request: api.CreateErasureRequest) -> api.CreateErasureResponse:
        names = {**caller.subject._asdict(), "run_id": optional(request, "run_id")}
        _check_subject(caller, names["run_id"])
        plan = await self.redaction.plan(caller, "subject", run_id=names["run_id"])
        if request.dry_run:
            return api.CreateErasureResponse(dry_run=True, count=plan.count)
        pseudonyms = {field: self.ledger.pseudonym(caller.tenant_id, name) for field, name in names.items()}
        plan.entry.pseudonyms.CopyFrom(LedgerEntry.Pseudonyms(**pseudonyms))
        entry, _ = await self.ledger.append(plan, timedelta(0))
        self.jobs.remember(entry, _origin(caller, names["run_id"]))
        await self.db.after_commit(self.jobs.wake)
        return api.CreateErasureResponse(id=entry.id, status=api.ERASURE_STATUS_PENDING)

    async def delete_workspace(self, caller: Caller, request: api.DeleteWorkspaceRequest) -> api.Erasure:
        return await self._close(caller, "workspace", request.id)

    async def delete_tenant(self, caller: Caller, request: api.DeleteTenantRequest) -> api.Erasure:
        return await self._close(caller, "tenant", request.id)

    async def revoke_key(self, caller: Caller, request: api.RevokeKeyRequest) -> Empty:
        await self._close(caller, "key", request.id)
        return Empty()

    async def erase_expired(self) -> bool:
        request = PlanExpiryRequest(ledger=self.ledger.identity, holds=await self.holds.standing())
        progressed = False
        try:
            for plan in (await call(self.redaction.stub.PlanExpiry, request)).plans:
                entry, is_new = await self.ledger.append(plan, LEASE)
                progressed |= is_new and await self.jobs.attempt(entry, BACKGROUND_DEADLINE) is not Outcome.FAILED
        except ApiError as error:
            # The next round knows of a hold that was placed just now, and an outage is logged where it is.
            if error.code not in ("blocked", "unavailable"):
                raise
        return progressed

    async def _close(self, caller: Caller, kind: str, resource_id: str) -> api.Erasure:
        """The first slice shuts the door, so it runs before the reply."""
        entry, _, _ = await self._erase_now(caller, await self.redaction.plan(caller, kind, id=resource_id))
        self.authenticator.forget()
        await self.jobs.wake()
        return await self.status.of_entry(entry.id)

    async def _erase_now(self, caller: Caller, plan: ErasurePlan) -> tuple[LedgerEntry, bool, Outcome]:
        entry, is_new = await self.ledger.append(plan, LEASE)
        if is_new:
            self.jobs.remember(entry, _origin(caller, None))
        outcome = await asyncio.shield(self.jobs.attempt(entry))  # it is owed now, even if the caller hangs up
        if outcome is Outcome.FAILED:
            raise ApiError("erasure_recorded", f"the erasure is in the ledger as {entry.id}, and will be retried")
        return entry, is_new, outcome


def _check_subject(caller: Caller, run_id: str | None) -> None:
    """What is erased is exactly what was named, so a binding may not narrow it unseen."""
    for field, name in (("application_id", "applicationId"), ("agent_id", "agentId")):
        if getattr(caller.key.binding, field) is not None and getattr(caller.named, field) is None:
            raise ApiError("forbidden", f"the key is bound to an {name}, so the erasure must name it")
    if not any(caller.subject) and run_id is None:
        raise invalid("userId, agentId, applicationId or runId", "is required")
    if caller.subject.user_id is None:
        caller.key.require("curate", "an erasure that names no userId")


def _origin(caller: Caller, run_id: str | None) -> ErasureOrigin:
    actor = caller.actor
    return ErasureOrigin(
        actor=actor.name, actor_role=actor.role, subject=Scope(**caller.subject._asdict()), run_id=run_id
    )
