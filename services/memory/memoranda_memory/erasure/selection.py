"""Which rows an erasure by subject, or of a workspace or a tenant, covers."""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from memoranda_common.access.pseudonyms import pseudonym
from memoranda_common.fields import optional, optional_time
from memoranda_common.postgres import Database
from memoranda_memory.erasure.order import Order

WORKSPACES = """
select id from memory.workspaces where tenant_id = %(tenant)s and id = coalesce(%(workspace)s::uuid, id) order by id"""
# Most selective first, because each narrows the search for the next.
_FIELDS = ("user_id", "agent_id", "application_id", "run_id")


@dataclass(frozen=True)
class Selection:
    """SQL conditions on memories `m` and runs `r`, apart from their workspace."""

    tenant_id: UUID
    workspace_id: UUID | None
    names: dict[str, str] = field(default_factory=dict)  # by column
    cutoff: datetime | None = None

    @property
    def parameters(self) -> dict[str, Any]:
        return {"tenant": self.tenant_id, "workspace": self.workspace_id, "cutoff": self.cutoff, **self.names}

    @property
    def named(self) -> str:
        """The memories that it covers, and the tenant-wide ones that it keeps."""
        return self._matching("m", "received_at")

    @property
    def memories(self) -> str:
        """Tenant-wide memories go only when no workspace is named."""
        return self.named + (" and m.visibility <> 'tenant'" if self.workspace_id else "")

    @property
    def runs(self) -> str:
        return self._matching("r", "created_at")

    @property
    def covers_whole_runs(self) -> bool:
        """Whether a run's other entries go too. They share its user and its id, but not always its agent."""
        return self.names.keys() <= {"user_id", "run_id"}

    async def count(self, db: Database) -> tuple[int, int]:
        """How many memories it would erase, and how many it would keep."""
        query = f"""
            select count(*) filter (where {self.memories}), count(*) filter (where not ({self.memories}))
            from {each_workspace("memory.memories m", self.named)} m"""
        ((covered, kept),) = await db.rows(query, self.parameters)
        return covered, kept

    def _matching(self, alias: str, time: str) -> str:
        conditions = [f"{alias}.{column} = %({column})s" for column in self.names]
        return " and ".join([*conditions, f"{alias}.{time} <= %(cutoff)s" if self.cutoff else "true"])


def each_workspace(table: str, condition: str) -> str:
    """A FROM clause, lacking its alias, that reads `table` through an index that starts with the workspace."""
    return f"({WORKSPACES}) w, lateral (select * from {table} where workspace_id = w.id and {condition} offset 0)"


async def selection_of(db: Database, order: Order) -> Selection | None:
    """None if no stored id has one of the entry's pseudonyms, so that it covers nothing."""
    selection = Selection(order.tenant_id, order.workspace_id, cutoff=optional_time(order.entry, "cutoff"))
    for column in _FIELDS:
        if order.entry.pseudonyms.HasField(column):  # type: ignore[arg-type]
            name = order.origin and optional(order.origin if column == "run_id" else order.origin.subject, column)
            if not (name := name or await _name_behind(db, order, selection, column)):
                return None
            selection = replace(selection, names=selection.names | {column: name})
    return selection


async def _name_behind(db: Database, order: Order, within: Selection, column: str) -> str | None:
    query = f"""
        select m.{column} from {each_workspace("memory.memories m", within.named)} m
        union select r.{column} from {each_workspace("memory.runs r", within.runs)} r"""
    names, wanted = await db.column(query, within.parameters), getattr(order.entry.pseudonyms, column)
    matches = (name for name in names if name and pseudonym(order.ledger, order.entry.tenant_id, name) == wanted)
    return await asyncio.to_thread(next, matches, None)
