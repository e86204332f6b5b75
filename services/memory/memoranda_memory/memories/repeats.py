"""Answering a repeated Idempotency-Key. Stored replies hold no text, so the memories are read again."""

from typing import Any, Protocol
from uuid import UUID

from memoranda.v1 import memory_pb2 as api
from memoranda.v1 import resources_pb2 as resources
from memoranda_common.access.caller import Caller
from memoranda_common.errors import not_found
from memoranda_memory.app import App
from memoranda_memory.memories import reach
from memoranda_memory.memories.record import present

_COUNT = f"select count(*) from memory.memories m where m.id = any(%s) and {reach.SERVABLE}"


class NamesMemory(Protocol):
    id: str


async def memory_again(app: App, caller: Caller, request: object, reply: resources.Memory) -> resources.Memory:
    return present(await reach.find(app.db, caller, UUID(reply.id)), caller)


async def added_again(app: App, caller: Caller, request: object, reply: api.AddMemoryResponse) -> api.AddMemoryResponse:
    memory = await reach.find(app.db, caller, UUID(reply.memory.id))
    reply.memory.CopyFrom(present(memory, caller, as_sent=memory.version == reply.memory.version))
    return reply


async def batch_again(
    app: App, caller: Caller, request: object, reply: api.AddMemoriesResponse
) -> api.AddMemoriesResponse:
    await _require_unerased(app, {result.id for result in reply.results})
    return reply


async def unless_erased(app: App, caller: Caller, request: object, reply: NamesMemory) -> Any:
    await _require_unerased(app, {reply.id})
    return reply


async def _require_unerased(app: App, ids: set[str]) -> None:
    if await app.db.value(_COUNT, (list(map(UUID, ids)),)) < len(ids):
        raise not_found("memory")
