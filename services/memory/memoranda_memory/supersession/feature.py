"""What a caller can ask for: supersede, restore and confirm."""

from uuid import UUID

from memoranda.v1 import memory_pb2 as api
from memoranda.v1 import resources_pb2 as resources
from memoranda_common.access.caller import Caller
from memoranda_common.errors import ApiError
from memoranda_memory.app import App, Feature
from memoranda_memory.memories import reach
from memoranda_memory.memories.journal import changing
from memoranda_memory.memories.ownership import require_active, require_may_change
from memoranda_memory.memories.record import COLUMNS, NEXT_VERSION, Memory, present
from memoranda_memory.supersession import succession

_CONFIRM = f"update memory.memories m set review_state = null, {NEXT_VERSION} where id = %s returning {COLUMNS}"


async def supersede_memory(app: App, caller: Caller, request: api.SupersedeMemoryRequest) -> resources.Memory:
    successor_id = UUID(request.superseded_by)
    async with changing(app, caller.actor) as journal:
        await succession.lock_lines(app.db, caller.tenant_id)
        old = await _changeable(app, caller, request.id)
        if not (successor := (await reach.find_all(app.db, caller, [successor_id], lock=True)).get(successor_id)):
            raise ApiError("not_found", "supersededBy names no memory that you can see")
        require_active(successor)
        if old.superseded_by is None:
            await succession.require_no_cycle(app.db, old, successor)
        succession.require_replaceable(old, successor, caller.audience_key)
        return present(await succession.supersede(journal, old, successor), caller)


async def restore_memory(app: App, caller: Caller, request: api.RestoreMemoryRequest) -> resources.Memory:
    async with changing(app, caller.actor) as journal:
        memory = await _changeable(app, caller, request.id)
        return present(await succession.restore(journal, memory) if memory.superseded_by else memory, caller)


async def confirm_memory(app: App, caller: Caller, request: api.ConfirmMemoryRequest) -> resources.Memory:
    async with changing(app, caller.actor) as journal:
        memory = await _changeable(app, caller, request.id)
        if flag := memory.review_state:
            (memory,) = await app.db.records(Memory, _CONFIRM, (memory.id,))
            journal.remember(memory, "FLAG", old=flag)
            journal.announce(memory, "update", {"review_state": flag}, {}, "confirmed")
        return present(memory, caller)


async def _changeable(app: App, caller: Caller, memory_id: str) -> Memory:
    memory = await reach.find(app.db, caller, UUID(memory_id), lock=True)
    require_may_change(caller, memory)
    return memory


def feature(app: App) -> Feature:
    return Feature(
        app.serve(SupersedeMemory=supersede_memory, RestoreMemory=restore_memory, ConfirmMemory=confirm_memory)
    )
