"""Who sees what, written once, as data.

A memory has one *audience*: a keyed hash of its visibility and of the subject fields that this level looks at.
A reader belongs to a handful of audiences. Postgres, Qdrant and the feed all ask one thing: is it among them?
"""

import json
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple
from uuid import UUID

from memoranda.v1.resources_pb2 import Scope
from memoranda_common.fields import optional

LADDER = ("private", "agent", "user", "workspace", "tenant")


class Subject(NamedTuple):
    application_id: str | None = None
    agent_id: str | None = None
    user_id: str | None = None

    @staticmethod
    def of(scope: Scope) -> "Subject":
        return Subject._make(optional(scope, field) for field in Subject._fields)


NOBODY = Subject()


def keyed_id(key: bytes, *parts: str | None) -> UUID:
    """An id that stands for `parts`, and reveals nothing of them without the key."""
    return UUID(bytes=blake2b(json.dumps(parts).encode(), key=key, digest_size=16).digest())


@lru_cache(maxsize=4096)
def audience(key: bytes, workspace_id: UUID | None, writer: Subject, visibility: str) -> UUID:
    """The audience of what `writer` stores at this visibility. `key` is the tenant's own."""
    if visibility == "tenant":
        return keyed_id(key, visibility)
    matched = {
        "private": writer,
        "agent": (writer.agent_id, writer.user_id),
        "user": (writer.user_id,),
        "workspace": (),
    }
    return keyed_id(key, visibility, str(workspace_id), *matched[visibility])


@lru_cache(maxsize=4096)
def audiences(key: bytes, workspace_id: UUID | None, reader: Subject) -> tuple[UUID, ...]:
    """Every audience that `reader` belongs to."""
    if workspace_id is None:
        return (audience(key, None, NOBODY, "tenant"),)
    levels = [(reader, level) for level in LADDER if can_have(reader, level)]
    if reader.agent_id is not None and reader.user_id is not None:
        levels.append((Subject(agent_id=reader.agent_id), "agent"))  # what the agent knows apart from any user
    return tuple(audience(key, workspace_id, writer, level) for writer, level in levels)


def can_have(writer: Subject, visibility: str) -> bool:
    """Whether `writer` has the field that this level matches on."""
    return {"agent": writer.agent_id, "user": writer.user_id}.get(visibility, "") is not None


def is_wider(visibility: str, than: str) -> bool:
    return LADDER.index(visibility) > LADDER.index(than)
