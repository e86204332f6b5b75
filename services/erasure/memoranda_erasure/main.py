"""The erasure service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import msgspec

from memoranda_common import settings
from memoranda_common.access.authenticator import Authenticator
from memoranda_common.postgres import Database
from memoranda_common.rpc import server
from memoranda_common.rpc.idempotency import Idempotency
from memoranda_common.rpc.service import Service
from memoranda_common.telemetry import metrics
from memoranda_common.workers import Worker
from memoranda_erasure.erased import Erased
from memoranda_erasure.erasing import Erasing
from memoranda_erasure.holds import Holds
from memoranda_erasure.jobs import Jobs
from memoranda_erasure.ledger import Ledger
from memoranda_erasure.redaction import Redaction
from memoranda_erasure.status import Status


class LedgerDatabase(msgspec.Struct, frozen=True):
    ledger_url: str


def build() -> Service:
    db = Database(settings.load(LedgerDatabase).ledger_url, "memoranda_erasure")
    ledger, redaction, authenticator = Ledger(db), Redaction(), Authenticator.through_memory_service()
    jobs, holds = Jobs(db, ledger, redaction), Holds(db, ledger)
    status, erased = Status(db, redaction, jobs), Erased(db)
    erasing = Erasing(db, ledger, redaction, jobs, holds, status, authenticator)

    @asynccontextmanager
    async def open_ledger() -> AsyncIterator[None]:
        async with db.running():
            await ledger.identify()
            yield

    return Service(
        use_cases={
            "DeleteMemory": erasing.delete_memory,
            "CreateErasure": erasing.erase_subject,
            "DeleteWorkspace": erasing.delete_workspace,
            "DeleteTenant": erasing.delete_tenant,
            "RevokeKey": erasing.revoke_key,
            "GetMemoryErasure": status.of_memory,
            "GetErasure": status.get,
            "ListErasures": status.page,
            "RetryErasure": status.retry,
            "CreateHold": holds.place,
            "ListHolds": holds.page,
            "DeleteHold": holds.lift,
            "ReadLedger": ledger.read,
            "FindTargets": erased.find_targets,
            "KeepTombstones": erased.keep_tombstones,
            "ReadTombstones": erased.read_tombstones,
        },
        authenticator=authenticator,
        idempotency=Idempotency(db, {}),
        resources=[open_ledger],
        workers=[
            jobs.worker,
            Worker("expiry", erasing.erase_expired, 2),
            *metrics.gauge(
                "memoranda.erasures.pending", "Erasures under way", partial(jobs.count, "pending"), "{erasure}"
            ),
            *metrics.gauge(
                "memoranda.erasures.dead", "Erasures that await a retry", partial(jobs.count, "dead"), "{erasure}"
            ),
        ],
        checks=[ledger.identify],  # and never the memory service, which waits for this one
    )


def main() -> None:
    server.run("erasure", build)
