"""A workspace's policy, cached for the paths that read it on every request."""

from typing import NamedTuple
from uuid import UUID

from cachetools import TTLCache

from memoranda_common.access.authenticator import CACHE_SECONDS
from memoranda_common.errors import not_found
from memoranda_common.postgres import Database


class Policy(NamedTuple):
    retention_days: int | None = None
    secret_handling: str = "redact"
    consolidation: bool = True
    relevance_floor: float = 0.25


COLUMNS = ", ".join(Policy._fields)


class Policies:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._cache: TTLCache[UUID, Policy] = TTLCache(10_000, CACHE_SECONDS)

    async def of(self, workspace_id: UUID) -> Policy:
        if (policy := self._cache.get(workspace_id)) is None:
            policy = self._cache[workspace_id] = await self.read(workspace_id)
        return policy

    async def read(self, workspace_id: UUID, *, lock: bool = False) -> Policy:
        query = f"select {COLUMNS} from memory.workspaces where id = %s {'for no key update' if lock else ''}"
        if (row := await self._db.row(query, (workspace_id,))) is None:
            raise not_found("workspace")
        return Policy._make(row)

    def forget(self, workspace_id: UUID) -> None:
        self._cache.pop(workspace_id, None)
