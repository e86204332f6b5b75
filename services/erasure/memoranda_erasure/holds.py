"""Legal holds."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from google.protobuf.empty_pb2 import Empty

from memoranda.v1 import erasure_pb2 as api
from memoranda.v1.ledger_pb2 import HeldOwner
from memoranda_common.access.caller import Caller
from memoranda_common.errors import invalid, not_found
from memoranda_common.fields import timestamp
from memoranda_common.paging import Page
from memoranda_common.postgres import Database
from memoranda_erasure.ledger import Ledger

_COLUMNS = "ordinal, id::text, workspace_id::text, user_pseudonym is not null, created_at"
_STANDING = """
tenant_id = %(tenant)s and lifted_at is null and (%(workspace)s::uuid is null or workspace_id = %(workspace)s)"""
_PLACE = f"""
insert into erasure.holds (tenant_id, workspace_id, user_pseudonym) values (%(tenant)s, %(workspace)s, %(user)s)
returning {_COLUMNS}"""
_LIST = f"""
select {_COLUMNS} from erasure.holds
where {_STANDING} and (%(user)s::uuid is null or user_pseudonym is null or user_pseudonym = %(user)s::uuid)
  and ordinal > %(after)s order by ordinal limit %(fetch)s"""
_LIFT = f"update erasure.holds set lifted_at = clock_timestamp() where id = %(id)s and {_STANDING}"


class _Row(NamedTuple):
    ordinal: int
    id: str
    workspace_id: str
    single_user: bool
    created_at: datetime

    def message(self) -> api.Hold:
        created_at = timestamp(self.created_at)
        return api.Hold(id=self.id, workspace_id=self.workspace_id, single_user=self.single_user, created_at=created_at)


@dataclass(frozen=True)
class Holds:
    db: Database
    ledger: Ledger

    async def place(self, caller: Caller, _: api.CreateHoldRequest) -> api.Hold:
        if caller.subject.application_id or caller.subject.agent_id:
            raise invalid("applicationId or agentId", "cannot be held; a hold covers a workspace or a userId in it")
        async with self.db.transaction():
            await self.ledger.lock()
            (row,) = await self.db.records(_Row, _PLACE, self._parameters(caller))
        return row.message()

    async def page(self, caller: Caller, request: api.ListHoldsRequest) -> api.ListHoldsResponse:
        page = Page.of(request)
        found = await self.db.records(_Row, _LIST, self._parameters(caller) | page.parameters)
        rows, continuation = page.cut(found, lambda row: row.ordinal)
        return api.ListHoldsResponse(holds=[row.message() for row in rows], **continuation)

    async def lift(self, caller: Caller, request: api.DeleteHoldRequest) -> Empty:
        async with self.db.transaction():
            await self.ledger.lock()
            hold = {"id": request.id, "tenant": caller.tenant_id, "workspace": caller.workspace_id}
            if not await self.db.execute(_LIFT, hold):
                raise not_found("hold")
        return Empty()

    async def standing(self) -> list[HeldOwner]:
        query = "select workspace_id::text, user_pseudonym::text from erasure.holds where lifted_at is null"
        return [HeldOwner(workspace_id=workspace, user_pseudonym=user) for workspace, user in await self.db.rows(query)]

    def _parameters(self, caller: Caller) -> dict[str, object]:
        user_id = caller.subject.user_id
        user = None if user_id is None else self.ledger.pseudonym(caller.workspace, user_id)
        return {"tenant": caller.tenant_id, "workspace": caller.workspace_id, "user": user}
