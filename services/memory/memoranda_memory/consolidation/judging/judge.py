"""The verdict on two statements. It is sure only when they are about the same thing and differ in its value."""

import math
from enum import StrEnum

from memoranda_memory.consolidation.judging import lexicon
from memoranda_memory.consolidation.judging.clauses import BE, Clause
from memoranda_memory.consolidation.judging.slots import DIRECT, LIVE, USE, Holds, Slot, announces_change
from memoranda_memory.consolidation.judging.statements import Statement
from memoranda_memory.consolidation.judging.values import Kind, Value

_HALF_A_DAY = 12 * 60
_OPEN_FAMILIES = frozenset([*lexicon.RIVALS.values(), None])
_STORES = frozenset(["database", "documents", "cache"])
_MOVING = lexicon.stems("move relocate")


class Verdict(StrEnum):
    RESTATEMENT = "restatement"
    REPLACEMENT = "replacement"
    DOUBTFUL = "doubtful"
    UNRELATED = "unrelated"


def judge(earlier: Statement, later: Statement) -> Verdict:
    if earlier.wording == later.wording:
        return Verdict.RESTATEMENT
    verdicts = {_by_value(earlier, later, old, new) for old in earlier.slots for new in later.slots}
    verdicts.add(_by_denial(earlier, later))
    if Verdict.REPLACEMENT in verdicts:
        return Verdict.DOUBTFUL if earlier.is_hedged or later.is_hedged else Verdict.REPLACEMENT
    return Verdict.DOUBTFUL if Verdict.DOUBTFUL in verdicts else Verdict.UNRELATED


def _by_denial(earlier: Statement, later: Statement) -> Verdict:
    old, new = earlier.clause, later.clause
    if not old or not new or earlier.assertion != later.assertion or earlier.is_denial == later.is_denial:
        return Verdict.UNRELATED
    # "Did not smoke" and "smokes" can both hold, and so can "can work" and "does not work".
    is_same_mood = old.is_past == new.is_past and _modals(old) == _modals(new)
    return Verdict.REPLACEMENT if is_same_mood else Verdict.DOUBTFUL


def _modals(clause: Clause) -> set[str]:
    return {token.word for token in clause.helpers} & {"can", "always", "only", "usually"}


def _by_value(earlier: Statement, later: Statement, old: Slot, new: Slot) -> Verdict:
    if old.value.kind is not new.value.kind or sorted(old.matter) != sorted(new.matter):
        return Verdict.UNRELATED
    if earlier.is_denial != later.is_denial or not _differ(old.value, new.value):
        return Verdict.UNRELATED
    if not earlier.clause or not later.clause:
        return Verdict.DOUBTFUL
    if old.matter != new.matter and _order_matters(earlier.clause, later.clause):
        return Verdict.UNRELATED
    if not earlier.is_denial and _rejects(later, old.value):
        return Verdict.REPLACEMENT
    if not _same_relation(earlier.clause, later.clause, old, new):
        return Verdict.UNRELATED
    is_limit = earlier.clause.verb.stem == lexicon.stem("exceed")
    if earlier.is_denial and not is_limit:
        return Verdict.UNRELATED
    return _by_holding(earlier.clause, later.clause, old, new)


def _by_holding(earlier: Clause, later: Clause, old: Slot, new: Slot) -> Verdict:
    holds, families = min(old.holds, new.holds), {old.value.family, new.value.family}
    if holds is Holds.SEVERAL or (len(families) > 1 and old.value.kind is Kind.CHOICE):
        return Verdict.UNRELATED
    if holds is Holds.ONE_OF_A_FAMILY:
        is_rival = len(families) == 1 and None not in families and not families & set(lexicon.KINDS.values())
        return Verdict.REPLACEMENT if is_rival else Verdict.UNRELATED
    if holds is Holds.UNKNOWN or _are_different_sorts(families):
        return Verdict.DOUBTFUL
    if earlier.is_past != later.is_past and not (announces_change(earlier) or announces_change(later)):
        return Verdict.DOUBTFUL
    # "At 8" may be "at 20:00", and what is done at 08:00 is often done at 20:00 too.
    if old.value.kind is Kind.CLOCK and abs((old.value.magnitude or 0) - (new.value.magnitude or 0)) == _HALF_A_DAY:
        return Verdict.DOUBTFUL
    return Verdict.REPLACEMENT


def _are_different_sorts(families: set[str | None]) -> bool:
    """An unknown name may be a rival of a known product, but is probably not a country or a language."""
    if len(families) == 1 or families <= _STORES:
        return False
    return None not in families or not families <= _OPEN_FAMILIES


def _differ(old: Value, new: Value) -> bool:
    """False for one value in two units, and where one only says more: "Dr Lee" and "Dr Anna Lee"."""
    if old.magnitude is not None and new.magnitude is not None:
        in_other_units = old.kind in (Kind.DURATION, Kind.SIZE, Kind.FREQUENCY) and old.parts.isdisjoint(new.parts)
        return not math.isclose(old.magnitude, new.magnitude, rel_tol=0.03 if in_other_units else 0)
    if old.kind is Kind.LABEL:
        shorter, longer = sorted([*old.parts, *new.parts], key=len)
        return not f"{longer}.".startswith(f"{shorter}.")
    return not (old.parts <= new.parts or new.parts <= old.parts)


def _rejects(statement: Statement, value: Value) -> bool:
    named = statement.rejected & value.parts
    return bool(named - lexicon.SECONDS.keys() - lexicon.BYTES.keys()) and (
        statement.rejected <= value.parts or value.parts <= statement.rejected
    )


def _order_matters(earlier: Clause, later: Clause) -> bool:
    """The same words in another order are the same matter, unless they can swap roles: "from Rome to Oslo"."""
    tokens = [*earlier.subject, *earlier.rest]
    if any(token.word in ("from", "to", "than", "before", "after") for token in [*earlier.subject, *later.subject]):
        return True
    if any(token.word == "from" for token in tokens):
        return True
    mine, theirs = (
        [token.stem for token in (*clause.subject, *clause.rest) if token.is_name or token.number is not None]
        for clause in (earlier, later)
    )
    return [stem for stem in mine if stem in theirs] != [stem for stem in theirs if stem in mine]


def _same_relation(earlier: Clause, later: Clause, old: Slot, new: Slot) -> bool:
    """Names need the same link to the subject: "works at" is not "works in", nor "uses" "moved to"."""
    if old.value.kind not in (Kind.NAME, Kind.LABEL):
        prepositions = {old.preposition, new.preposition}
        return len(prepositions) == 1 or prepositions <= {DIRECT, "at", "on", "in", "to", "for", "by", "about"}
    for moved, other, slot in ((later, earlier, old), (earlier, later, new)):
        if announces_change(moved) and not announces_change(other):
            is_place = slot.preposition in ("in", "at", "on")
            return is_place if moved.verb.stem in _MOVING else other.verb.stem != LIVE
    verbs = {BE if clause.verb.stem in lexicon.PLAIN else clause.verb.stem for clause in (earlier, later)}
    prepositions = {old.preposition, new.preposition}
    if verbs == {BE, USE}:
        return prepositions == {DIRECT}
    return len(verbs) == 1 and (len(prepositions) == 1 or prepositions == {"at", "for"})
