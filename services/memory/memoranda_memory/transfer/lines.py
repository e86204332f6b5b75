"""Checking and screening one line of an export, by the rules of any other write."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, get_args
from uuid import UUID

from memoranda.v1.memory_pb2 import MemoryInput
from memoranda.v1.resources_pb2 import HistoryEntry, MemoryState, Scope
from memoranda.v1.transfer_pb2 import ExportedMemory
from memoranda_common.access.caller import Actor
from memoranda_common.access.visibility import LADDER, Subject, audience, can_have
from memoranda_common.enums import label
from memoranda_common.errors import ApiError, invalid
from memoranda_common.fields import optional, optional_id, optional_time
from memoranda_common.rpc.validation import UUID_FORM, validate
from memoranda_common.stored_text import validate_stored
from memoranda_memory.access.policy import Policy
from memoranda_memory.memories import ownership, storing
from memoranda_memory.memories.drafts import Draft, Place
from memoranda_memory.memories.journal import HistoryAction
from memoranda_memory.memories.record import Memory
from memoranda_memory.memories.screened import Screen, screen

_NAMING_A_MEMORY = ("SUPERSEDE", "RESTORE")
_MAX_VERSION = 2**53


@dataclass(frozen=True)
class Line:
    """A line that may be stored. Its ids are still those of the export."""

    memory: Memory
    source: ExportedMemory
    history: list[HistoryEntry]

    @property
    def sources(self) -> list[UUID]:
        return list(dict.fromkeys(map(UUID, self.source.derived_from)))

    @property
    def entry_id(self) -> UUID | None:
        return optional_id(self.source, "promoted_from")

    @property
    def own_valid_to(self) -> datetime | None:
        return optional_time(self.source, "valid_to_if_restored") if self.memory.superseded_by else self.memory.valid_to

    def ids(self) -> set[UUID]:
        named = [value for step in self.history if step.action in _NAMING_A_MEMORY for value in _values(step)]
        linked = [self.memory.id, self.memory.superseded_by, self.entry_id, *self.sources]
        return {*filter(None, linked), *(UUID(value) for value in named if UUID_FORM.fullmatch(value))}

    def history_rows(self, place: Place, local: Mapping[UUID, UUID], actor: Actor) -> list[dict[str, Any]]:
        """Each revision goes to the audience that the memory had at the time, found by undoing its shares."""
        memory, rows = self.memory, []
        visibility = memory.visibility
        for step in reversed(self.history or [HistoryEntry(action="ADD", actor=actor.name)]):
            old, new = optional(step, "old_value"), optional(step, "new_value")
            if step.action in _NAMING_A_MEMORY:
                old, new = (str(local[UUID(v)]) if v and UUID_FORM.fullmatch(v) else None for v in (old, new))
            rows.append(
                {
                    "memory_id": local[memory.id],
                    "action": step.action,
                    "actor": step.actor,
                    "old_value": old,
                    "new_value": new,
                    "audience": audience(place.audience_key, place.workspace_id, memory.subject, visibility),
                    "created_at": optional_time(step, "created_at") or memory.created_at,
                }
            )
            if step.action == "SHARE":
                visibility = old if old in LADDER and can_have(memory.subject, old) else "private"
        return rows[::-1]


def is_withheld(line: ExportedMemory) -> bool:
    return not line.memory.HasField("content") and label(MemoryState, line.memory.state, "active") != "active"


def read_line(line: ExportedMemory, path: str, place: Place, policy: Policy, now: datetime) -> Line:
    try:
        return _read(line, place, policy, now)
    except ApiError as error:
        separator = "." if error.code == "invalid_argument" else ": "
        raise ApiError(error.code, f"{path}{separator}{error.detail}") from None


def _read(line: ExportedMemory, place: Place, policy: Policy, now: datetime) -> Line:
    given = line.memory
    for name, value in (("id", given.id), ("supersededBy", optional(given, "superseded_by"))):
        if value is not None and not UUID_FORM.fullmatch(value):
            raise invalid(name, "must be a UUID")
    if not 0 <= given.version < _MAX_VERSION:
        raise invalid("version", "is out of range")
    fields = {field.name: value for field, value in given.ListFields()}
    if given.version:  # a line of a real export, in which a confidence of zero is not just left out
        fields["confidence"] = given.confidence
    scope = Scope(**{name: fields.get(name) for name in Subject._fields})
    written = MemoryInput(**{name: fields[name] for name in fields.keys() & MemoryInput.DESCRIPTOR.fields_by_name})
    validate(scope)
    validate_stored(written)
    if line.HasField("exported_at"):  # a write with only a past validTo is stored with a later validFrom
        written.ClearField("valid_to")
    draft = replace(Draft.of(Subject.of(scope), written), valid_to=optional_time(given, "valid_to"))
    ownership.require_owner_field(draft.writer, draft.visibility)

    created_at = optional_time(given, "created_at") or now
    memory = storing.prepare(screen(draft, policy), place, created_at).memory
    revisions = Screen(policy)
    history = [_screened(step, revisions) for step in line.history]
    reasons = memory.quarantine_reasons or revisions.quarantine_reasons()
    state = label(MemoryState, given.state, "active")
    successor = optional_id(given, "superseded_by")
    memory = memory._replace(
        id=UUID(given.id),
        updated_at=optional_time(given, "updated_at") or created_at,
        version=given.version or 1,
        state="quarantined" if reasons and state == "active" else state,
        quarantine_reasons=reasons or ([] if state == "active" else ["imported"]),
        review_state="stale" if given.review_state else None,
        superseded_by=successor,
        superseded_at=(optional_time(given, "superseded_at") or now) if successor else None,
        extraction="consolidation" if line.consolidated else "import",
    )
    return Line(memory, line, history)


def _screened(step: HistoryEntry, texts: Screen) -> HistoryEntry:
    if step.action not in get_args(HistoryAction):
        raise invalid("history", f"has an action that is not one of {', '.join(get_args(HistoryAction))}")
    # What an ADD or an UPDATE wrote is the next one's old value, or the content.
    kept = {"ADD": (), "UPDATE": ("old_value",)}.get(step.action, ("old_value", "new_value"))
    cleaned = HistoryEntry(action=step.action, actor=texts.clean("history", step.actor))
    for field in kept:
        if (value := optional(step, field)) is not None:
            setattr(cleaned, field, texts.clean("history", value))
    if step.HasField("created_at"):
        cleaned.created_at.CopyFrom(step.created_at)
    return cleaned


def _values(step: HistoryEntry) -> tuple[str, str]:
    return step.old_value, step.new_value
