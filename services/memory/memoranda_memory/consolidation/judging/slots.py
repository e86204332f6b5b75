"""Reads a clause as matters and their values, and says how sure it is that each matter has only one value."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from memoranda_memory.consolidation.judging import lexicon
from memoranda_memory.consolidation.judging.clauses import BE, Clause
from memoranda_memory.consolidation.judging.tokens import Token
from memoranda_memory.consolidation.judging.values import (
    CALENDAR,
    MEASURES,
    Kind,
    Value,
    joined_values,
    name_value,
    values_in,
)

DIRECT = "-"
USE, LIVE, PREFER, WORK = map(lexicon.stem, ("use", "live", "prefer", "work"))
_PHRASE_OPENERS = (lexicon.PREPOSITIONS | lexicon.CONJUNCTIONS) - {"of"}
_INHABITING = lexicon.stems("be live locate base")
_PLACING = lexicon.stems("store keep host hold deploy run write set pin assign track")
_SHOWN_OPEN = lexicon.stems("open close")
_TAKING_NUMBERS = lexicon.stems("listen cap limit cost default earn weigh exceed scale pin")
_TAKING_VERSIONS = lexicon.stems("target require need run")
_CHOOSING = lexicon.stems("favourite preferred default")
_ACTS_WHEN_ACTIVE = lexicon.stems("call name plan")
_MOST_SLOTS = 6


class Holds(IntEnum):
    """How many values a matter holds at once."""

    SEVERAL = 0
    UNKNOWN = 1
    ONE_OF_A_FAMILY = 2
    """One among known alternatives: one database, though a database and a queue."""
    ONE = 3


class Slot(NamedTuple):
    matter: tuple[str, ...]
    """The stems that are left without the value, in order."""
    value: Value
    preposition: str
    holds: Holds

    @property
    def can_clash(self) -> bool:
        return bool(self.value.family) if self.holds is Holds.ONE_OF_A_FAMILY else self.holds is not Holds.SEVERAL


def slots_in(clause: Clause) -> list[Slot]:
    values = values_in(clause.rest)[:_MOST_SLOTS]
    candidates = [*values, *joined_values(clause.rest, values), *_whole_phrases(clause.rest, values)]
    verb = [] if is_plain(clause) else [clause.verb]
    return [
        Slot(
            matter=telling_stems([*clause.subject, *verb, *clause.rest[: value.start], *clause.rest[value.end :]]),
            value=value,
            preposition=_preposition(clause.rest, value),
            holds=_holds(clause, value, values),
        )
        for value in candidates
    ]


def is_plain(clause: Clause) -> bool:
    """Whether the verb leaves the matter to the other words, as "is", "uses" and "moved to" do."""
    if clause.verb.stem in lexicon.PLAIN:
        return clause.is_passive or clause.verb.stem not in _ACTS_WHEN_ACTIVE
    return clause.verb.stem in (BE, USE, LIVE) or announces_change(clause)


def announces_change(clause: Clause) -> bool:
    """True for "was moved to", and false for the habit in "logs are moved to"."""
    if clause.verb.stem not in lexicon.CHANGING or not any(token.word == "to" for token in clause.rest):
        return False
    return clause.is_past or clause.verb.word.endswith("ing")


def telling_stems(tokens: list[Token]) -> tuple[str, ...]:
    return tuple(token.stem for token in tokens if token.word not in lexicon.SILENT)


def _whole_phrases(rest: list[Token], values: list[Value]) -> Iterator[Value]:
    """The first phrase as one value, for those that no pattern knows: "is main", "works as a nurse"."""
    start = 1 if rest and rest[0].word in _PHRASE_OPENERS else 0
    end = next((at for at in range(start, len(rest)) if rest[at].word in _PHRASE_OPENERS), len(rest))
    while start < end and rest[start].word in lexicon.DETERMINERS:
        start += 1
    inside = [value for value in values if start <= value.start < end]
    if any(value.kind not in (Kind.NAME, Kind.LABEL) or (value.start, value.end) == (start, end) for value in inside):
        return
    if 0 < end - start <= 4:
        yield name_value(rest, start, end)


def _preposition(rest: list[Token], value: Value) -> str:
    return next((token.word for token in reversed(rest[: value.start]) if token.word in _PHRASE_OPENERS), DIRECT)


def _holds(clause: Clause, value: Value, values: list[Value]) -> Holds:
    verb = clause.verb.stem
    is_event = clause.is_past and verb != BE and verb not in lexicon.ONCE and not announces_change(clause)
    if is_event or (clause.subject and clause.subject[0].word in ("a", "an", "1")):
        return Holds.SEVERAL
    earlier = [other for other in values if other.end <= value.start]
    if value.kind in MEASURES:
        return _measure_holds(clause, value, earlier)
    # In "30 seconds on staging" the later value says where the earlier one applies.
    if any(other.end < value.start and value.kind is not Kind.LABEL for other in earlier):
        return Holds.SEVERAL
    if value.kind in CALENDAR:
        return _calendar_holds(clause, value, values)
    return _name_holds(clause, value, values)


def _measure_holds(clause: Clause, value: Value, earlier: list[Value]) -> Holds:
    verb = clause.verb.stem
    is_one_of_many = any(token.word in ("a", "an") for token in clause.rest[: value.start])
    if verb in lexicon.MANY_VALUES and (verb not in lexicon.COUNTING or is_one_of_many):
        return Holds.SEVERAL if is_one_of_many else Holds.UNKNOWN
    if clause.is_past and not announces_change(clause) and not any(t.is_name for t in clause.subject[1:]):
        return Holds.UNKNOWN
    if (
        value.kind is Kind.AMOUNT
        and not is_plain(clause)
        and verb not in _TAKING_NUMBERS
        and _is_bare(clause.rest, value)
    ):
        return Holds.UNKNOWN
    return Holds.UNKNOWN if any(other.kind in MEASURES for other in earlier) else Holds.ONE


def _is_bare(rest: list[Token], amount: Value) -> bool:
    """A number with no unit may be a code, as in "retry on 502"."""
    neighbours = [*rest[max(0, amount.start - 1) : amount.start], *rest[amount.end : amount.end + 1]]
    return all(token.word in lexicon.FUNCTION_WORDS for token in neighbours)


def _calendar_holds(clause: Clause, value: Value, values: list[Value]) -> Holds:
    verb = clause.verb.stem
    if announces_change(clause):
        return Holds.ONE
    if any(token.word in ("a", "an") for token in clause.rest[: value.start]):
        return Holds.SEVERAL
    if clause.is_past:
        is_once = value.kind is Kind.DATE and (verb != BE or len(clause.subject) > 1)
        return Holds.ONE if is_once else Holds.UNKNOWN
    if value.kind is Kind.HOURS and verb in _SHOWN_OPEN:
        return Holds.ONE
    if verb in _SHOWN_OPEN and (value.kind is not Kind.DATE or clause.is_passive):
        return Holds.SEVERAL
    if verb not in lexicon.SCHEDULING:
        return Holds.SEVERAL
    if verb == BE or (verb in lexicon.PLAIN and clause.is_passive):
        return Holds.ONE if _is_first_phrase(clause.rest, value) else Holds.SEVERAL
    has_more = any(other.start >= value.end and other.kind is not Kind.CLOCK for other in values)
    is_habit = len(clause.subject) == 1 and clause.subject[0].word != "we" and not clause.subject[0].word.endswith("s")
    return Holds.UNKNOWN if has_more or (is_habit and value.kind is Kind.DAY) else Holds.ONE


def _name_holds(clause: Clause, value: Value, values: list[Value]) -> Holds:
    verb, rest = clause.verb.stem, clause.rest
    preposition = _preposition(rest, value)
    is_first = _is_first_phrase(rest, value)
    is_known = value in values or any(token.is_name for token in rest[value.start : value.end])
    if announces_change(clause):
        return Holds.ONE if preposition == "to" else Holds.SEVERAL
    if verb in (USE, PREFER) and preposition == DIRECT:
        has_role = any(token.word in ("for", "as") for token in rest[value.end : value.end + 1])
        if value.kind is Kind.LABEL and not has_role:
            labelled = rest[value.start - 1]
            return Holds.ONE if labelled.is_name or labelled.word in ("port", "version") else Holds.SEVERAL
        return Holds.ONE if has_role and is_known and value.kind is not Kind.CHOICE else Holds.ONE_OF_A_FAMILY
    if value.kind is Kind.CHOICE:
        is_manner = (preposition == "with" or rest[value.start].word.endswith("ly")) and verb not in lexicon.MANY_VALUES
        return Holds.ONE if is_manner or (is_first and verb in (BE, USE, PREFER, WORK)) else Holds.SEVERAL
    if verb in _TAKING_VERSIONS and value.kind is Kind.LABEL and value.start == 1 and rest[0].is_name:
        return Holds.ONE
    if verb == BE and preposition == DIRECT:
        return _complement_holds(clause, value, is_known=is_known)
    if (verb, preposition) not in lexicon.ONE_VALUE or (preposition == DIRECT and not clause.is_passive):
        return Holds.SEVERAL
    if not is_first and (verb not in _PLACING or sum(t.word in _PHRASE_OPENERS for t in rest[: value.start]) > 1):
        return Holds.SEVERAL
    if value.family == "platform" or (verb == WORK and preposition == "for" and not is_known):
        return Holds.SEVERAL
    if verb == BE and clause.is_past:
        return Holds.SEVERAL
    if verb in _INHABITING and value.family in lexicon.RIVALS.values():
        return Holds.ONE_OF_A_FAMILY
    is_plural = clause.verb.word == "live" or any(token.word == "are" for token in clause.helpers)
    is_spread = is_plural or (value.family == "country" and verb != LIVE)
    if verb in _INHABITING and is_spread and not any(token.word in lexicon.PRONOUNS for token in clause.subject):
        return Holds.UNKNOWN
    is_membership = preposition == "on" and rest[-1].word in ("team", "committee", "board", "list")
    if verb == BE and is_membership:
        return Holds.UNKNOWN
    return Holds.ONE if is_known or preposition in (DIRECT, "as", "with") else Holds.UNKNOWN


def _complement_holds(clause: Clause, value: Value, *, is_known: bool) -> Holds:
    """For "X is Y": a dentist or a default is one thing, but a person is many."""
    subject = clause.subject
    if len(subject) < 2 and not clause.names_attribute:
        return Holds.SEVERAL
    if clause.rest[0].word in ("a", "an") or (len(subject) > 1 and all(token.is_name for token in subject)):
        return Holds.SEVERAL
    if subject[-1].stem in lexicon.SEVERAL:
        return Holds.UNKNOWN
    if is_known:
        return Holds.ONE
    head = next((at for at, token in enumerate(subject) if token.word in lexicon.PREPOSITIONS), len(subject))
    is_attribute = subject[head - 1].stem in lexicon.ATTRIBUTES or any(
        token.stem in _CHOOSING for token in subject[:head]
    )
    is_description = clause.rest[value.end - 1].word.endswith(("ed", "ing", "able", "ive", "ful", "ous"))
    return Holds.ONE if is_attribute and not is_description else Holds.SEVERAL


def _is_first_phrase(rest: list[Token], value: Value) -> bool:
    return not any(token.word in _PHRASE_OPENERS for token in rest[1 : value.start])
