"""Which memories the ledger knows to be erased, for the memory service."""

from dataclasses import dataclass

from google.protobuf.empty_pb2 import Empty

from memoranda.v1 import ledger_pb2 as api
from memoranda_common.access.caller import Caller
from memoranda_common.erasure_targets import target_columns, targets_of
from memoranda_common.postgres import Database

PAGE = 250  # a replay erases each page in one transaction
_TARGETS = "select memory_id::text from erasure.targets where memory_id = any(%s::uuid[])"
_KEEP = """
insert into erasure.tombstones select %s, * from unnest(%s::uuid[], %s::uuid[], %s::uuid[]) on conflict do nothing"""
_READ = f"""
select t.memory_id::text, workspace_id::text, audience::text from erasure.tombstones t
where entry_id = %s and t.memory_id > %s order by t.memory_id limit {PAGE}"""


@dataclass(frozen=True)
class Erased:
    db: Database

    async def find_targets(self, _: Caller, request: api.FindTargetsRequest) -> api.FindTargetsResponse:
        return api.FindTargetsResponse(ids=await self.db.column(_TARGETS, (list(request.ids),)))

    async def keep_tombstones(self, _: Caller, request: api.KeepTombstonesRequest) -> Empty:
        await self.db.execute(_KEEP, (request.erasure_id, *target_columns(request.targets)))
        return Empty()

    async def read_tombstones(self, _: Caller, request: api.ReadTombstonesRequest) -> api.ReadTombstonesResponse:
        rows = await self.db.rows(_READ, (request.erasure_id, request.after_memory_id))
        return api.ReadTombstonesResponse(targets=targets_of(rows))
