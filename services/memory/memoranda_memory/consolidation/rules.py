"""What to do about two memories, given the judge's verdict on their words."""

from datetime import datetime
from typing import Literal, NamedTuple

from memoranda_common import json_objects
from memoranda_memory.consolidation.judging import lexicon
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
    if _names_another_day(earlier, later):
        return None
    if _is_backdated_correction(old, new):
        earlier, later, old, new = later, earlier, new, old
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
        case Verdict.REPLACEMENT | Verdict.DOUBTFUL:
            return Step("contradictions", old, new)
    return None


def _was_restored_beside(restored: Candidate, other: Candidate) -> bool:
    """Whoever restored a memory chose to keep it beside all that was there, not only beside its successor."""
    return restored.was_restored and other.received_at <= restored.memory.updated_at


def _names_another_day(earlier: Candidate, later: Candidate) -> bool:
    """The same "today", said on two days, is about two things."""
    days = {(side.memory.occurred_at or side.memory.valid_from).date() for side in (earlier, later)}
    return len(days) > 1 and not lexicon.RELATIVE_DAYS.isdisjoint(earlier.statement.wording)


def _is_backdated_correction(correction: Memory, decision: Memory) -> bool:
    """It corrects a decision that starts with it, or one written before it that named no start of its own."""
    if (correction.type, decision.type) != ("correction", "decision"):
        return False
    was_there = decision.ordinal < correction.ordinal and decision.valid_from == decision.created_at
    return was_there or correction.valid_from == decision.valid_from


def _is_personal(candidate: Candidate) -> bool:
    return not {"i", "my", "me", "you", "your"}.isdisjoint(candidate.statement.wording)


def _covers(survivor: Memory, other: Memory) -> bool:
    """Whether the survivor is as sure, and is found by each filter that finds `other`, from now and for as long."""
    return (
        (survivor.type, survivor.occurred_at) == (other.type, other.occurred_at)
        and other.speaker in (None, survivor.speaker)
        and set(other.tags) <= set(survivor.tags)
        and json_objects.parse(other.metadata).items() <= json_objects.parse(survivor.metadata).items()
        and survivor.confidence >= other.confidence
        and survivor.valid_from <= max(other.valid_from, survivor.updated_at, other.updated_at)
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
    """A tag of its own on each may say that the same words are about two things: two projects, two customers."""
    return bool(set(old.tags) - set(new.tags) and set(new.tags) - set(old.tags))
