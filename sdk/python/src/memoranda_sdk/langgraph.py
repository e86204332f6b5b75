"""A LangGraph store. Each item is one memory, whose content is the item's value as JSON."""

import asyncio
import hashlib
import json
import operator
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from memoranda_sdk import Conflict, Forbidden, Memoranda
from memoranda_sdk.models import AddMemoryResponse, Memory

Namespace = tuple[str, ...]
_BOUNDS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_MOST_HITS = 100


class MemorandaStore(BaseStore):
    """`user_of` names the user whose namespace it is, so that visibility and the erasure of a user cover its items."""

    supports_ttl = True

    def __init__(self, client: Memoranda, user_of: Callable[[Namespace], str | None] = lambda namespace: None) -> None:
        self._client = client
        self._user_of = user_of

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._apply(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)

    def _apply(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            stored = self._stored(op.namespace, op.key)
            return Item(**_item_fields(stored[-1])) if stored else None
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        self._put(op)
        return None

    def _client_for(self, namespace: Namespace) -> Memoranda:
        user_id = self._user_of(namespace)
        return self._client if user_id is None else self._client.scoped(user_id=user_id)

    def _stored(self, namespace: Namespace, key: str) -> list[Memory]:
        """Oldest first. There are several only after parallel first writes, and the next write removes the rest."""
        return list(self._client_for(namespace).list_memories(tag=[_tag("item", *namespace, key)]))

    def _put(self, op: PutOp) -> None:
        client, obsolete = self._client_for(op.namespace), self._stored(op.namespace, op.key)
        if op.value is not None:
            content = json.dumps(op.value, ensure_ascii=False)
            if obsolete and op.ttl is None and obsolete[-1].expires_at is None:
                previous = obsolete.pop()
                state = client.update(previous.id, content).state
                if state != "active":  # the update took the item into quarantine, and a failed put must not lose it
                    _add(client, op, previous.content or "{}")
            else:
                state = _add(client, op, content).state
            if state != "active":
                raise Conflict("quarantined", "the value looks like a planted instruction, and waits for review")
        for memory in obsolete:
            if (result := client.delete(memory.id)) in ("blocked", "forbidden"):
                raise (Conflict if result == "blocked" else Forbidden)(result, "the old value could not be deleted")

    def _search(self, op: SearchOp) -> list[SearchItem]:
        client, tags = self._client_for(op.namespace_prefix), [_tag("under", *op.namespace_prefix)]
        if op.query:
            wanted = _MOST_HITS if op.filter else max(1, min(_MOST_HITS, op.offset + op.limit))
            hits = client.search(op.query, tags=tags, limit=wanted)
            items = (SearchItem(**_item_fields(hit.memory), score=hit.score) for hit in hits)
        else:
            items = (SearchItem(**_item_fields(memory)) for memory in client.list_memories(tag=tags))
        matching = (item for item in items if _matches(item.value, op.filter or {}))
        return list(islice(matching, op.offset, op.offset + op.limit))

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((tuple(c.path) for c in conditions if c.match_type == "prefix" and "*" not in c.path), ())
        memories = self._client_for(prefix).list_memories(tag=[_tag("under", *prefix)], limit=500)
        namespaces = {tuple(memory.metadata["namespace"]) for memory in memories}
        matching = {
            namespace[: op.max_depth] for namespace in namespaces if all(_fits(namespace, c) for c in conditions)
        }
        return sorted(matching)[op.offset : op.offset + op.limit]


def _add(client: Memoranda, op: PutOp, content: str) -> AddMemoryResponse:
    tags = [_tag("under", *op.namespace[:depth]) for depth in range(len(op.namespace) + 1)]
    return client.add(
        content,
        tags=[_tag("item", *op.namespace, op.key), *tags],
        metadata={"namespace": op.namespace, "key": op.key},
        expires_at=None if op.ttl is None else datetime.now(UTC) + timedelta(minutes=op.ttl),
    )


def _tag(*parts: str) -> str:
    return f"langgraph:{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]}"


def _item_fields(memory: Memory) -> dict[str, Any]:
    return {
        "namespace": tuple(memory.metadata["namespace"]),
        "key": memory.metadata["key"],
        "value": json.loads(memory.content or "{}"),
        "created_at": memory.created_at,
        "updated_at": memory.updated_at,
    }


def _fits(namespace: Namespace, condition: MatchCondition) -> bool:
    length = len(condition.path)
    part = namespace[:length] if condition.match_type == "prefix" else namespace[len(namespace) - length :]
    return len(part) == length and all(
        wanted in ("*", label) for wanted, label in zip(condition.path, part, strict=True)
    )


def _matches(value: Any, wanted: Any) -> bool:
    if not isinstance(wanted, Mapping):
        return bool(value == wanted)
    return all(_meets(value, name, operand) for name, operand in wanted.items())


def _meets(value: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name in _BOUNDS:
        return isinstance(value, int | float) and bool(_BOUNDS[name](value, operand))
    return isinstance(value, Mapping) and _matches(value.get(name), operand)
