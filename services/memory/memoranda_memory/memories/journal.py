"""A change, its history row and its feed row commit together; then the index follows."""

from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, Literal
from uuid import UUID

import msgspec

from memoranda_common.access.caller import Actor
from memoranda_common.telemetry import tracing
from memoranda_memory.app import App
from memoranda_memory.index.search_index import Ahead
from memoranda_memory.memories.record import Memory

HistoryAction = Literal["ADD", "UPDATE", "SHARE", "SUPERSEDE", "RESTORE", "REVIEW", "FLAG"]
FeedAction = Literal["create", "update", "delete", "share", "promote", "policy_change"]
Values = Mapping[str, str]

_WRITE_HISTORY = """
insert into memory.history (memory_id, action, actor, old_value, new_value, audience)
select memory_id, action, actor, old_value, new_value, audience
from json_populate_recordset(null::memory.history, %(history)s::json)"""
_APPEND = "select feed.append(%(tenant)s, %(workspace)s::uuid, %(changes)s::jsonb)"


def lifecycle_state(state: str, superseded: bool) -> str:
    return "Superseded" if superseded and state == "active" else state.title()


def lifecycle(memory: Memory) -> dict[str, str]:
    return {"lifecycle_state": lifecycle_state(memory.state, memory.superseded_by is not None)}


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


class Journal:
    """Collects the rows of one transaction. Pass each memory as it is after the change."""

    def __init__(self, app: App, actor: Actor) -> None:
        self.app = app
        self.actor = actor
        self._traceparent = tracing.traceparent()
        self._history: list[dict[str, Any]] = []
        self._feeds: defaultdict[tuple[UUID, UUID | None], list[dict[str, Any]]] = defaultdict(list)
        self._new_texts: dict[UUID, Memory] = {}
        self._changed: set[UUID] = set()
        self._embeddings: Ahead | None = None

    def embed_ahead(self, memories: Sequence[Memory]) -> None:
        """Start embedding what is about to be written, so that it overlaps the commit."""
        self._cancel_embedding()
        self._embeddings = self.app.index.embed_ahead(memories)

    def remember(self, memory: Memory, action: HistoryAction, old: str | None = None, new: str | None = None) -> None:
        """Add a history row, and have the index follow the memory."""
        self._history.append(
            {
                "memory_id": memory.id,
                "action": action,
                "actor": self.actor.name,
                "old_value": old,
                "new_value": new,
                "audience": memory.audience,
            }
        )
        if action in ("ADD", "UPDATE") or memory.id in self._new_texts:
            self._new_texts[memory.id] = memory
        else:
            self._changed.add(memory.id)

    def announce(self, memory: Memory, action: FeedAction, old: Values, new: Values, reason: str | None = None) -> None:
        """Add a feed row. Its values are policy fields: never text, and never a user's id."""
        row = self._row(action, old, new, reason) | {"memory_id": memory.id, "audience": memory.audience}
        self._feeds[memory.tenant_id, memory.workspace_id].append(row)
        if new.get("visibility") == "tenant" and action in ("create", "share"):
            self._feeds[memory.tenant_id, None].append(row | {"action": "promote"})

    def announce_policy(self, tenant_id: UUID, workspace_id: UUID, old: Values, new: Values) -> None:
        self._feeds[tenant_id, workspace_id].append(self._row("policy_change", old, new, "workspace_policy"))

    def _row(self, action: FeedAction, old: Values, new: Values, reason: str | None) -> dict[str, Any]:
        who = {"actor": self.actor.name, "actor_role": self.actor.role, "traceparent": self._traceparent}
        return {"action": action, "old_values": old, "new_values": new, "reason": reason, **who}

    async def _write(self) -> None:
        """The feed's counters are held to commit, so they are taken last and in a fixed order."""
        history = as_json(self._history) if self._history else None
        for (tenant_id, workspace_id), changes in sorted(self._feeds.items(), key=lambda feed: str(feed[0])):
            query = f"with history as ({_WRITE_HISTORY}) {_APPEND}" if history else _APPEND
            feed = {"tenant": tenant_id, "workspace": workspace_id, "changes": as_json(changes)}
            await self.app.db.execute(query, feed | {"history": history})
            history = None
        if history:
            await self.app.db.execute(_WRITE_HISTORY, {"history": history})

    async def _update_index(self) -> None:
        if self._new_texts:
            await self.app.index.publish(list(self._new_texts.values()), self._embeddings)
        self._cancel_embedding()
        if changed := self._changed.difference(self._new_texts):
            await self.app.index.refresh(list(changed))

    def _cancel_embedding(self) -> None:
        if self._embeddings is not None:
            self._embeddings.cancel()


@asynccontextmanager
async def changing(app: App, actor: Actor) -> AsyncIterator[Journal]:
    """A transaction that changes memories."""
    journal = Journal(app, actor)
    try:
        async with app.db.transaction():
            yield journal
            await journal._write()
            await app.db.after_commit(journal._update_index)
    except BaseException:
        journal._cancel_embedding()
        raise
