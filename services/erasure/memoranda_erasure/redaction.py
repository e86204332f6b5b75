"""The memory service, as this service calls it."""

from typing import Any, TypeVar

import grpc

from memoranda.v1.ledger_pb2 import ErasurePlan, PlanErasureRequest
from memoranda.v1.ledger_pb2_grpc import RedactionServiceStub
from memoranda_common.access.caller import Caller
from memoranda_common.errors import ApiError
from memoranda_common.rpc.channels import DEADLINE, channel_to, internal_metadata

Request = TypeVar("Request")
Reply = TypeVar("Reply")


class Redaction:
    def __init__(self) -> None:
        self.stub = RedactionServiceStub(channel_to("memory"))

    async def plan(self, caller: Caller, kind: str, **fields: Any) -> ErasurePlan:
        return await call(self.stub.PlanErasure, PlanErasureRequest(caller=caller.forward(), kind=kind, **fields))


async def call(
    method: "grpc.aio.UnaryUnaryMultiCallable[Request, Reply]", request: Request, seconds: float = DEADLINE
) -> Reply:
    try:
        return await method(request, metadata=internal_metadata(), timeout=seconds)
    except grpc.aio.AioRpcError as error:
        raise ApiError.from_rpc(error) from None
