"""Which memories a caller reaches, as SQL conditions on `m`, and fetching them by id."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from memoranda_common.access.caller import Caller
from memoranda_common.errors import ApiError, invalid, not_found
from memoranda_common.postgres import Database, id_array
from memoranda_memory.memories.record import COLUMNS, Memory

# May be served at all.
SERVABLE = "memory.reconciled() and (m.expires_at is null or m.expires_at > now())"
# The subject's own view, which is all that search and context ever use.
VISIBLE = f"{SERVABLE} and m.audience = any(%(audiences)s)"
# By id, a curator who acts for no subject reaches the whole workspace too.
# `is true` keeps the planner on the ids: with old statistics it would walk the whole audience's index as well.
REACHABLE = f"{SERVABLE} and (m.audience = any(%(audiences)s) or m.workspace_id = %(whole_workspace)s::uuid) is true"

_BY_ID = f"select {COLUMNS} from memory.memories m where m.id = any(%(ids)s) and {REACHABLE}"
_IN_A_WORKSPACE = f"select from memory.memories m where {SERVABLE} and m.id = %s and m.tenant_id = %s"


def parameters(caller: Caller) -> dict[str, Any]:
    """What `VISIBLE` and `REACHABLE` need."""
    whole_workspace = caller.workspace_id if caller.reaches_all else None
    return {"audiences": id_array(caller.audiences), "whole_workspace": whole_workspace}


def validity(include_superseded: bool = False, as_of: datetime | None = None) -> str:
    """What lists and searches show. With `as_of`, the condition needs a parameter of that name."""
    if as_of is not None:
        return "m.valid_from <= %(as_of)s and (m.valid_to is null or m.valid_to > %(as_of)s)"
    return "true" if include_superseded else "m.superseded_by is null and (m.valid_to is null or m.valid_to > now())"


def require_whole_workspace(caller: Caller) -> None:
    if not caller.reaches_all:
        raise ApiError("forbidden", "scope=all needs a key with `curate` that is bound to no subject and names none")


async def find_all(db: Database, caller: Caller, ids: Sequence[UUID], *, lock: bool = False) -> dict[UUID, Memory]:
    """Those of `ids` that the caller reaches. Locks are taken in a fixed order, and held to commit."""
    query = f"{_BY_ID} order by m.id for no key update" if lock else _BY_ID
    return {
        memory.id: memory for memory in await db.records(Memory, query, {"ids": id_array(ids), **parameters(caller)})
    }


async def find(db: Database, caller: Caller, memory_id: UUID, *, lock: bool = False) -> Memory:
    if memory := (await find_all(db, caller, [memory_id], lock=lock)).get(memory_id):
        return memory
    if caller.workspace_id is None and await db.rows(_IN_A_WORKSPACE, (memory_id, caller.tenant_id)):
        raise invalid("workspaceId", "is required for a memory that is not tenant-wide")
    raise not_found("memory")


async def hold(db: Database, caller: Caller, ids: Sequence[UUID]) -> int:
    """How many of `ids` the caller reaches. None of those can be erased before the transaction ends."""
    query = f"select from memory.memories m where m.id = any(%(ids)s) and {REACHABLE} order by m.id for key share"
    return await db.execute(query, {"ids": id_array(ids), **parameters(caller)})
