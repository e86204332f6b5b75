"""How far an erasure has come, its certificate, and an admin's retry."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from memoranda.v1 import erasure_pb2 as api
from memoranda.v1.ledger_pb2 import ErasureTarget, GetTombstoneRequest, Tombstone
from memoranda_common.access.caller import Caller
from memoranda_common.enums import label, number
from memoranda_common.errors import ApiError, not_found
from memoranda_common.fields import timestamp
from memoranda_common.paging import Page
from memoranda_common.postgres import Database
from memoranda_erasure.jobs import Jobs
from memoranda_erasure.redaction import Redaction, call

_JOBS = """
select number, id::text, kind, tenant_id::text, workspace_id::text, status, retries, problem, erased, kept, checks,
       created_at, completed_at, cutoff,
       coalesce(key_id, (select memory_id from erasure.targets where entry_id = id and position = 1))::text,
       array_remove(array[case when application_pseudonym is not null then 'application' end,
                          case when agent_pseudonym is not null then 'agent' end,
                          case when user_pseudonym is not null then 'user' end,
                          case when run_pseudonym is not null then 'run' end], null)
from erasure.entries"""
_TARGET = """
select entry_id::text, t.workspace_id::text, audience::text from erasure.targets t join erasure.entries on id = entry_id
where memory_id = %s and tenant_id = %s order by number limit 1"""
_RETRY = """
update erasure.entries set status = 'pending', due_at = now(), failures = 0, retries = retries + (status = 'dead')::int
where id = %s and status <> 'complete'"""


class Job(NamedTuple):
    number: int
    id: str
    kind: str
    tenant_id: str
    workspace_id: str | None
    status: str
    retries: int
    problem: str | None
    erased: int
    kept: int
    checks: bytes
    created_at: datetime
    completed_at: datetime | None
    cutoff: datetime | None
    named_id: str | None
    named_fields: list[str]

    def message(self) -> api.Erasure:
        return api.Erasure(
            id=self.id,
            status=number(api.ErasureStatus, self.status),
            attempts=self.retries,
            erased=self.erased,
            kept=self.kept,
            certificate=self._certificate() if self.completed_at else None,
            kind=self.kind,
            workspace_id=self.workspace_id,
            created_at=timestamp(self.created_at),
            problem=self.problem,
        )

    def _certificate(self) -> api.Certificate:
        place = f"workspace {self.workspace_id}" if self.workspace_id else f"tenant {self.tenant_id}"
        cutoff = self.cutoff.isoformat().replace("+00:00", "Z") if self.cutoff else None
        scope = {
            "memory": f"memory {self.named_id} and its copies in {place}",
            "expiry": f"memories of {place} that were past their expiresAt, and their copies",
            "retention": f"memories of {place} that were past its retention period",
            "subject": f"all that was written with the named {' and '.join(self.named_fields)} in {place} "
            f"up to {cutoff}, and its copies",
            "key": f"key {self.named_id} of {place}",
        }.get(self.kind, f"all of {place}")
        checks = api.Certificate.FromString(self.checks).checks
        scope = f"Ledger entry {self.number}: {scope}"
        return api.Certificate(scope=scope, checks=checks, completed_at=timestamp(self.completed_at))


@dataclass(frozen=True)
class Status:
    db: Database
    redaction: Redaction
    jobs: Jobs

    async def get(self, caller: Caller, request: api.GetErasureRequest | api.RetryErasureRequest) -> api.Erasure:
        condition, parameters = _reach(caller)
        found = await self.db.records(
            Job, f"{_JOBS} where id = %(id)s and {condition}", parameters | {"id": request.id}
        )
        if not found:
            raise not_found("erasure")
        return found[0].message()

    async def page(self, caller: Caller, request: api.ListErasuresRequest) -> api.ListErasuresResponse:
        page, (condition, parameters) = Page.of(request), _reach(caller)
        if status := label(api.ErasureStatus, request.status):
            condition += f" and status = '{status}'"  # a literal, so that the partial index can serve it
        query = f"{_JOBS} where {condition} and number > %(after)s order by number limit %(fetch)s"
        found = await self.db.records(Job, query, parameters | page.parameters)
        jobs, continuation = page.cut(found, lambda job: job.number)
        return api.ListErasuresResponse(erasures=[job.message() for job in jobs], **continuation)

    async def retry(self, caller: Caller, request: api.RetryErasureRequest) -> api.Erasure:
        await self.get(caller, request)
        await self.db.execute(_RETRY, (request.id,))
        await self.db.after_commit(self.jobs.wake)
        return await self.of_entry(request.id)

    async def of_entry(self, entry_id: str) -> api.Erasure:
        return (await self._job(entry_id)).message()

    async def of_memory(self, caller: Caller, request: api.GetMemoryErasureRequest) -> api.MemoryErasure:
        tombstone = await self._in_ledger(caller, request.id) or await self._in_memory_service(caller, request.id)
        if tombstone is None or not _may_know(caller, tombstone.target):
            return api.MemoryErasure(memory_id=request.id, status=api.ERASURE_STATUS_NONE)
        job = await self._job(tombstone.erasure_id)
        return api.MemoryErasure(
            memory_id=request.id,
            status=number(api.ErasureStatus, job.status),
            attempts=job.retries,
            erased_at=timestamp(job.created_at),
            erasure_id=job.id,
        )

    async def is_unfinished(self, caller: Caller, memory_id: str) -> bool:
        """Whether a memory that the caller could reach was deleted, and its clean-up is not done."""
        tombstone = await self._in_ledger(caller, memory_id)
        if tombstone is None:
            return False
        target = tombstone.target
        reached = _could_see(caller, target) or (caller.reaches_all and _may_know(caller, target))
        return reached and (await self._job(tombstone.erasure_id)).status != "complete"

    async def _job(self, entry_id: str) -> Job:
        for job in await self.db.records(Job, f"{_JOBS} where id = %s", (entry_id,)):
            return job
        raise not_found("erasure")

    async def _in_ledger(self, caller: Caller, memory_id: str) -> Tombstone | None:
        for entry_id, workspace_id, audience in await self.db.rows(_TARGET, (memory_id, caller.tenant_id)):
            return Tombstone(erasure_id=entry_id, target=ErasureTarget(workspace_id=workspace_id, audience=audience))
        return None

    async def _in_memory_service(self, caller: Caller, memory_id: str) -> Tombstone | None:
        """An erasure in bulk has no targets, and its tombstones reach the ledger only as it ends."""
        request = GetTombstoneRequest(tenant_id=str(caller.tenant_id), memory_id=memory_id)
        try:
            return await call(self.redaction.stub.GetTombstone, request)
        except ApiError as error:
            if error.code != "not_found":
                raise
            return None


def _reach(caller: Caller) -> tuple[str, dict[str, object]]:
    if caller.key.grant.operator:
        return "kind = 'tenant'", {}
    parameters: dict[str, object] = {"tenant": caller.tenant_id, "workspace": caller.workspace_id}
    if caller.workspace_id is None:
        return "tenant_id = %(tenant)s", parameters
    or_tenant_wide = " or workspace_id is null" if caller.key.can("admin") else ""
    return f"tenant_id = %(tenant)s and (workspace_id = %(workspace)s{or_tenant_wide})", parameters


def _could_see(caller: Caller, target: ErasureTarget) -> bool:
    return target.audience in map(str, caller.audiences)


def _may_know(caller: Caller, target: ErasureTarget) -> bool:
    here = caller.workspace_id is None or str(caller.workspace_id) == target.workspace_id
    return here and (caller.subject.user_id is None or _could_see(caller, target))
