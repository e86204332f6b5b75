"""A memory that is about to be written."""

from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from memoranda.v1 import resources_pb2 as resources
from memoranda.v1.memory_pb2 import AddMemoryRequest, MemoryInput
from memoranda_common.access.caller import Caller
from memoranda_common.access.visibility import Subject, keyed_id
from memoranda_common.enums import label
from memoranda_common.errors import invalid
from memoranda_common.fields import optional, optional_id, optional_time
from memoranda_memory.memories import ownership


@dataclass(frozen=True, slots=True)
class Place:
    """The workspace that memories are written to."""

    tenant_id: UUID
    workspace_id: UUID
    audience_key: bytes

    @staticmethod
    def of(caller: Caller) -> "Place":
        return Place(caller.tenant_id, caller.workspace, caller.audience_key)

    def run_key(self, writer: Subject, run_id: str) -> UUID:
        """A run belongs to its owner: two users with the same id have two runs."""
        return keyed_id(self.audience_key, "run", str(self.workspace_id), *ownership.owner_of(writer), run_id)


@dataclass(frozen=True, slots=True)
class Draft:
    writer: Subject
    content: str
    type: str
    visibility: str
    run_id: str | None = None
    speaker: str | None = None
    tags: list[str] = field(default_factory=list)
    metadata: str = "{}"
    confidence: float = 1.0
    source_ref: str | None = None
    occurred_at: datetime | None = None
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    expires_at: datetime | None = None
    supersedes: UUID | None = None
    derived_from: tuple[UUID, ...] = ()
    extraction: str = "direct"
    entry_id: UUID | None = None
    path: str = ""  # where it stands in its request, for errors

    @staticmethod
    def of(writer: Subject, given: AddMemoryRequest | MemoryInput, path: str = "") -> "Draft":
        memory_type = label(resources.MemoryType, given.type, "fact")
        valid_from, valid_to = optional_time(given, "valid_from"), optional_time(given, "valid_to")
        if valid_from and valid_to and valid_to < valid_from:
            raise invalid(f"{path}validTo", "is before validFrom")
        return Draft(
            writer=writer,
            content=given.content,
            type=memory_type,
            visibility=label(resources.Visibility, given.visibility, ownership.default_visibility(writer, memory_type)),
            run_id=optional(given, "run_id"),
            speaker=optional(given, "speaker"),
            tags=list(given.tags),
            metadata=optional(given, "metadata", "{}"),
            confidence=optional(given, "confidence", 1.0),
            source_ref=optional(given, "source_ref"),
            occurred_at=optional_time(given, "occurred_at"),
            valid_from=valid_from,
            valid_to=valid_to,
            expires_at=optional_time(given, "expires_at"),
            supersedes=optional_id(given, "supersedes"),
            derived_from=tuple(dict.fromkeys(map(UUID, given.derived_from))),
            path=path,
        )
