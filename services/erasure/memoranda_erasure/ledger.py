"""The ledger: appending an entry, and reading entries for the memory service."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID, uuid4

from psycopg.types.json import Jsonb

from memoranda.v1.ledger_pb2 import (
    ErasurePlan,
    HeldOwner,
    LedgerEntry,
    LedgerIdentity,
    LedgerPosition,
    ReadLedgerRequest,
    ReadLedgerResponse,
)
from memoranda_common.access.caller import Caller
from memoranda_common.access.pseudonyms import pseudonym
from memoranda_common.erasure_targets import target_columns, targets_of
from memoranda_common.errors import ApiError
from memoranda_common.fields import id_text, optional, timestamp
from memoranda_common.postgres import Database

PAGE = 200
_APPEND = "select * from erasure.append(%s, %s, %s::uuid[], %s::uuid[], %s::uuid[], %s::uuid[], %s::uuid[])"
_OR_START_ANEW = (
    "If that ledger is lost for good, run `select memory.adopt_ledger()` in the main database; "
    "backups from before that moment may then bring erased memories back"
)
_FOREIGN = (
    "the erasure ledger belongs to another installation. Point MEMORANDA_LEDGER_URL at the ledger that this "
    f"database was used with. {_OR_START_ANEW}"
)
_BEHIND = (
    "the erasure ledger is behind the main database: it lacks erasures that were applied. Restore the ledger's "
    f"newest backup, or point MEMORANDA_LEDGER_URL at the current ledger. {_OR_START_ANEW}"
)


class Order(NamedTuple):
    """A row of the view `orders`."""

    id: UUID
    number: int
    digest: bytes
    kind: str
    tenant_id: UUID
    workspace_id: UUID | None
    flag_dependents: bool
    application_pseudonym: UUID | None
    agent_pseudonym: UUID | None
    user_pseudonym: UUID | None
    run_pseudonym: UUID | None
    cutoff: datetime | None
    key_id: UUID | None
    complete: bool
    targets: list[list[str]]
    holds: list[list[str]]

    def entry(self) -> LedgerEntry:
        return LedgerEntry(
            id=str(self.id),
            kind=self.kind,
            tenant_id=str(self.tenant_id),
            workspace_id=id_text(self.workspace_id),
            targets=targets_of(self.targets),
            flag_dependents=self.flag_dependents,
            pseudonyms=LedgerEntry.Pseudonyms(
                application_id=id_text(self.application_pseudonym),
                agent_id=id_text(self.agent_pseudonym),
                user_id=id_text(self.user_pseudonym),
                run_id=id_text(self.run_pseudonym),
            ),
            cutoff=timestamp(self.cutoff),
            key_id=id_text(self.key_id),
            holds=[HeldOwner(workspace_id=workspace, user_pseudonym=user) for workspace, user in self.holds],
            complete=self.complete,
        )


class Ledger:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.identity = LedgerIdentity()

    async def identify(self) -> None:
        """Read which ledger this is. Repeated while the service runs, because the database can be replaced."""
        rows = await self._db.rows("select id::text, key from erasure.ledger")
        if not rows:
            raise ApiError("unavailable", "the erasure ledger is being restored")
        self.identity = LedgerIdentity(id=rows[0][0], key=rows[0][1])

    async def lock(self) -> None:
        """Keep entries from being written until the current transaction ends."""
        await self._db.execute("select from erasure.ledger for update")

    def pseudonym(self, workspace_or_tenant: str | UUID, name: str | None) -> str | None:
        return None if name is None else pseudonym(self.identity, str(workspace_or_tenant), name)

    async def append(self, plan: ErasurePlan, lease: timedelta) -> tuple[LedgerEntry, bool]:
        """The committed entry, and whether it is new. Its job is the caller's for the time of `lease`."""
        entry, new_id = plan.entry, uuid4()
        draft = {
            "id": str(new_id),
            "kind": entry.kind,
            "tenant_id": entry.tenant_id,
            "workspace_id": optional(entry, "workspace_id"),
            "flag_dependents": entry.flag_dependents,
            "cutoff": entry.cutoff.ToJsonString() if entry.HasField("cutoff") else None,
            "key_id": optional(entry, "key_id"),
            **{field.name.replace("_id", "_pseudonym"): value for field, value in entry.pseudonyms.ListFields()},
        }
        parameters = (
            Jsonb(draft),
            lease,
            *target_columns(entry.targets),
            [owner.workspace_id for owner in plan.owners],
            [self.pseudonym(owner.workspace_id, optional(owner, "user_id")) for owner in plan.owners],
        )
        orders = await self._db.records(Order, _APPEND, parameters)
        if not orders:
            raise ApiError("blocked", "a legal hold covers it; an admin can list the holds at /v1/holds")
        return orders[0].entry(), orders[0].id == new_id

    async def orders(self, ids: Sequence[UUID | str]) -> list[Order]:
        query = "select * from erasure.orders where id = any(%s::uuid[]) order by number"
        return await self._db.records(Order, query, (ids,)) if ids else []

    async def read(self, _: Caller, request: ReadLedgerRequest) -> ReadLedgerResponse:
        await self.identify()
        after = request.after
        if after.ledger_id not in ("", self.identity.id):
            raise ApiError("blocked", _FOREIGN)
        wanted = {*request.open_ids, *([after.entry_id] if after.HasField("entry_id") else [])}
        known = {str(order.id): order for order in await self.orders(list(wanted))}
        if len(known) < len(wanted):
            raise ApiError("blocked", _BEHIND)
        last = known.get(after.entry_id)
        if last is None or last.digest != after.digest:
            last = None  # a merge put other entries before it, so the reader goes through them all again
        query = "select * from erasure.orders where number > %s order by number limit %s"
        new = await self._db.records(Order, query, (last.number if last else 0, PAGE))
        orders = {order.number: order for order in [*(known[entry_id] for entry_id in request.open_ids), *new]}
        position = LedgerPosition(ledger_id=self.identity.id)
        if last := new[-1] if new else last:
            position.number, position.entry_id, position.digest = last.number, str(last.id), last.digest
        return ReadLedgerResponse(
            ledger=self.identity,
            entries=[orders[number].entry() for number in sorted(orders)],
            position=position,
            has_more=len(new) == PAGE,
        )
