"""A memory as Postgres holds it, and as a caller is shown it."""

from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from memoranda.v1 import resources_pb2 as api
from memoranda_common.access.caller import Caller
from memoranda_common.access.visibility import Subject
from memoranda_common.enums import numbers
from memoranda_common.fields import id_text, timestamp


class Memory(NamedTuple):
    id: UUID
    ordinal: int
    tenant_id: UUID
    workspace_id: UUID
    audience: UUID
    type: str
    content: str
    visibility: str
    application_id: str | None
    agent_id: str | None
    user_id: str | None
    run_id: str | None
    run_key: UUID | None
    position: int | None
    speaker: str | None
    tags: list[str]
    metadata: str
    confidence: float
    source_ref: str | None
    occurred_at: datetime | None
    valid_from: datetime
    valid_to: datetime | None
    expires_at: datetime | None
    created_at: datetime
    updated_at: datetime
    version: int
    state: str
    review_state: str | None
    quarantine_reasons: list[str]
    superseded_at: datetime | None
    superseded_by: UUID | None
    extraction: str

    @property
    def subject(self) -> Subject:
        return Subject(self.application_id, self.agent_id, self.user_id)


# For `db.records(Memory, ...)`. Every query calls the table `m`.
COLUMNS = ", ".join(f"m.{field}" for field in Memory._fields)
# Part of every update of a field that callers see.
NEXT_VERSION = "version = m.version + 1, updated_at = clock_timestamp(), fingerprint = null"

_TYPES, _VISIBILITIES = numbers(api.MemoryType.DESCRIPTOR), numbers(api.Visibility.DESCRIPTOR)
_STATES, _REVIEW_STATES = numbers(api.MemoryState.DESCRIPTOR), numbers(api.ReviewState.DESCRIPTOR)


def is_withheld(memory: Memory, caller: Caller) -> bool:
    return memory.state != "active" and not caller.key.can("curate")


def present(memory: Memory, caller: Caller, *, as_sent: bool = False) -> api.Memory:
    """A key that may only write is shown no text but what it has just sent."""
    if is_withheld(memory, caller) or not (as_sent or caller.key.can("read")):
        return api.Memory(metadata="{}", **_policy_fields(memory))
    return api.Memory(
        content=memory.content,
        speaker=memory.speaker,
        tags=memory.tags,
        metadata=memory.metadata,
        source_ref=memory.source_ref,
        **_policy_fields(memory),
    )


def _policy_fields(memory: Memory) -> dict[str, Any]:
    return {
        "id": str(memory.id),
        "workspace_id": str(memory.workspace_id),
        "type": _TYPES[memory.type],
        "visibility": _VISIBILITIES[memory.visibility],
        "application_id": memory.application_id,
        "agent_id": memory.agent_id,
        "user_id": memory.user_id,
        "run_id": memory.run_id,
        "confidence": memory.confidence,
        "occurred_at": timestamp(memory.occurred_at),
        "valid_from": timestamp(memory.valid_from),
        "valid_to": timestamp(memory.valid_to),
        "expires_at": timestamp(memory.expires_at),
        "created_at": timestamp(memory.created_at),
        "updated_at": timestamp(memory.updated_at),
        "version": memory.version,
        "state": _STATES[memory.state],
        "review_state": memory.review_state and _REVIEW_STATES[memory.review_state],
        "superseded_at": timestamp(memory.superseded_at),
        "superseded_by": id_text(memory.superseded_by),
        "quarantine_reasons": memory.quarantine_reasons,
    }
