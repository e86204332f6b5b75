"""What to do about two memories, given the judge's verdict on their words."""

from datetime import datetime
from typing import Literal, NamedTuple

from memoranda_common import json_objects
from memoranda_memory.consolidation.judging.judge import Verdict, judge
from memoranda_memory.consolidation.judging.statements import Statement
from memoranda_memory.memories.record import Memory


class Candidate(NamedTuple):
    memory: Memory
    received_at: datetime
    was_restored: bool
    statement: Statement

    @property
    def moment(self) -> tuple[datetime, int]:
        return self.memory.valid_from, self.memory.ordinal


class Step(NamedTuple):
    action: Literal["merged", "superseded", "contradictions"]
    old: Memory
    new: Memory


def step_for(one: Candidate, other: Candidate) -> Step | None:
    earlier, later = sorted((one, other), key=lambda candidate: candidate.moment)
    old, new = earlier.memory, later.memory
    if _was_restored_beside(one, other) or _was_restored_beside(other, one):
        return None
    if old.valid_to and old.valid_to <= new.valid_from:
        return None
    # "I live in Oslo" is about another thing in another mouth.
    if old.speaker and new.speaker and old.speaker != new.speaker and (_is_personal(earlier) or _is_personal(later)):
        return None
    match judge(earlier.statement, later.statement):
        case Verdict.RESTATEMENT if _covers(new, old):
            return Step("merged", old, new)
        case Verdict.RESTATEMENT if _covers(old, new):
            return Step("merged", new, old)
        case Verdict.REPLACEMENT if _overrules(new, old):
            return Step("superseded", old, new)
        case Verdict.REPLACEMENT if (
            old.valid_from == new.valid_from and old.type == "correction" and _overrules(old, new)
        ):
            return Step("superseded", new, old)
        case Verdict.REPLACEMENT | Verdict.DOUBTFUL:
            return Step("contradictions", old, new)
    return None


def _was_restored_beside(restored: Candidate, other: Candidate) -> bool:
    """Whoever restored a memory chose to keep it beside all that was there, not only beside its successor."""
    return restored.was_restored and other.received_at <= restored.memory.updated_at


def _is_personal(candidate: Candidate) -> bool:
    return not {"i", "my", "me", "you", "your"}.isdisjoint(candidate.statement.wording)


def _covers(survivor: Memory, other: Memory) -> bool:
    """Whether every filter that finds `other` by its type, tags, metadata or time finds the survivor, for as long."""
    return (
        (survivor.type, survivor.occurred_at) == (other.type, other.occurred_at)
        and other.speaker in (None, survivor.speaker)
        and set(other.tags) <= set(survivor.tags)
        and json_objects.parse(other.metadata).items() <= json_objects.parse(survivor.metadata).items()
        and survivor.valid_to in (None, other.valid_to)
        and survivor.expires_at in (None, other.expires_at)
    )


def _overrules(new: Memory, old: Memory) -> bool:
    """A temporary decision does not: when it ended, the matter would be left with none."""
    if old.type != "decision" or new.valid_to is not None or _are_filed_apart(old, new):
        return False
    # The items of a batch share one default `validFrom`, and their order says which is later.
    is_later = new.valid_from > old.valid_from or new.valid_from == new.created_at
    return new.type == "correction" or (new.type == "decision" and is_later)


def _are_filed_apart(old: Memory, new: Memory) -> bool:
    """Tags that share nothing may say that the same words are about two things: two projects, two customers."""
    return bool(old.tags and new.tags) and set(old.tags).isdisjoint(new.tags)
