"""The erasure ledger, as this service calls it."""

from collections.abc import AsyncIterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any
from uuid import UUID

from memoranda.v1 import ledger_pb2 as api
from memoranda.v1.ledger_pb2_grpc import LedgerServiceStub
from memoranda_common.rpc.channels import DEADLINE, channel_to, internal_metadata

if TYPE_CHECKING:
    from memoranda.v1.ledger_pb2_grpc import LedgerServiceAsyncStub


async def read(request: api.ReadLedgerRequest) -> api.ReadLedgerResponse:
    return await _stub().ReadLedger(request, **_options())


async def targets_among(ids: Sequence[UUID]) -> list[UUID]:
    """Those whose erasure is recorded, whether or not it has been carried out."""
    found = await _stub().FindTargets(api.FindTargetsRequest(ids=map(str, ids)), **_options())
    return list(map(UUID, found.ids))


async def keep_tombstones(erasure_id: UUID, targets: Sequence[api.ErasureTarget]) -> None:
    await _stub().KeepTombstones(api.KeepTombstonesRequest(erasure_id=str(erasure_id), targets=targets), **_options())


async def kept_tombstones(erasure_id: UUID) -> AsyncIterator[Sequence[api.ErasureTarget]]:
    request = api.ReadTombstonesRequest(erasure_id=str(erasure_id), after_memory_id=str(UUID(int=0)))
    while targets := (await _stub().ReadTombstones(request, **_options())).targets:
        yield targets
        request.after_memory_id = targets[-1].memory_id


@cache
def _stub() -> "LedgerServiceAsyncStub":
    return LedgerServiceStub(channel_to("erasure"))


def _options() -> dict[str, Any]:
    return {"metadata": internal_metadata(), "timeout": DEADLINE, "wait_for_ready": True}
