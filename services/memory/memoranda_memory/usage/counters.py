"""Counters that are kept in memory and written in batches. A crash loses at most the last second of them."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal
from uuid import UUID

from memoranda_common.postgres import Database

Operation = Literal["write", "search", "context", "eval"]
Use = Literal["count", "injected", "used", "ignored"]

# The joins drop what was erased meanwhile, and the order keeps two replicas from deadlocking.
_METER = """
insert into memory.metering as total (workspace_id, operation, count)
select w.id, added.operation, added.count
from unnest(%s::uuid[], %s::text[], %s::bigint[]) added (id, operation, count) join memory.workspaces w using (id)
order by 1, 2 for key share of w
on conflict (workspace_id, operation) do update set count = total.count + excluded.count"""

_COUNT = """
insert into memory.memory_usage as total (memory_id, count, injected, used, ignored, last_accessed_at)
select m.id, added.count, added.injected, added.used, added.ignored, case when added.count > 0 then now() end
from unnest(%s::uuid[], %s::bigint[], %s::bigint[], %s::bigint[], %s::bigint[])
     added (id, count, injected, used, ignored) join memory.memories m using (id)
order by 1 for key share of m
on conflict (memory_id) do update set count = total.count + excluded.count,
    injected = total.injected + excluded.injected, used = total.used + excluded.used,
    ignored = total.ignored + excluded.ignored,
    last_accessed_at = coalesce(excluded.last_accessed_at, total.last_accessed_at)"""


class Usage:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._operations: Counter[tuple[UUID, Operation]] = Counter()
        self._uses: dict[Use, Counter[UUID]] = {use: Counter() for use in ("count", "injected", "used", "ignored")}

    def meter(self, workspace_id: UUID, operation: Operation, count: int = 1) -> None:
        self._operations[workspace_id, operation] += count

    def count(self, use: Use, memory_ids: Iterable[UUID]) -> None:
        self._uses[use].update(memory_ids)

    async def flush(self) -> None:
        """Counts are taken off only once they are written, so an outage loses none."""
        if operations := self._operations.copy():
            workspaces, names = zip(*operations, strict=True)
            await self._db.execute(_METER, (list(workspaces), list(names), list(operations.values())))
            self._operations -= operations
        uses = {use: counts.copy() for use, counts in self._uses.items()}
        if ids := list({memory_id for counts in uses.values() for memory_id in counts}):
            await self._db.execute(_COUNT, (ids, *([counts[id_] for id_ in ids] for counts in uses.values())))
            for use, counts in uses.items():
                self._uses[use] -= counts
