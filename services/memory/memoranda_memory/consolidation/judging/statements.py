"""All that the judge reads in one text, and the keys under which to find texts that could clash with it."""

from dataclasses import dataclass

from memoranda_memory.consolidation.judging import lexicon
from memoranda_memory.consolidation.judging.clauses import Clause, clause_in, opening_phrase_last
from memoranda_memory.consolidation.judging.remarks import claim_in, without_preamble
from memoranda_memory.consolidation.judging.slots import DIRECT, LIVE, Holds, Slot, slots_in, telling_stems
from memoranda_memory.consolidation.judging.tokens import Token, tokenise
from memoranda_memory.consolidation.judging.values import MEASURES, Kind, values_in

MAX_STATEMENT_LENGTH = 500
_UNSAID = frozenset(["the", ",", "currently"])
_UNASSERTED = _UNSAID | {"a", "an", "any", "now"}
_SAID_ALIKE = lexicon.stems("like allow favourite colour maximum minimum percent standup live")


@dataclass(frozen=True, slots=True)
class Statement:
    wording: tuple[str, ...]
    """Equal for two texts that differ only in how they are written."""
    clause: Clause | None = None
    assertion: tuple[str, ...] = ()
    """What it affirms or denies."""
    is_denial: bool = False
    is_hedged: bool = False
    slots: tuple[Slot, ...] = ()
    rejected: frozenset[str] = frozenset()

    def keys(self) -> set[str]:
        """Two statements that share none of these are unrelated, so pairs are found without comparing all."""
        keys = {"wording " + " ".join(self.wording)}
        if self.assertion:
            keys.add("assertion " + " ".join(self.assertion))
        for slot in self.slots:
            matter = f"{slot.value.kind} {' '.join(sorted(slot.matter))}"
            if self.rejected or slot.can_clash:
                keys.add(matter)
            # One of several values clashes only with a statement that rejects it by name.
            keys.update(
                f"{matter} = {part}" for part in self.rejected | (set() if slot.can_clash else slot.value.parts)
            )
        return keys


def read_statement(text: str) -> Statement:
    text = " ".join(text.split())
    if len(text) > MAX_STATEMENT_LENGTH:
        return Statement(wording=(text,))
    claim = claim_in(text)
    tokens = tokenise(claim.text)
    wording = _wording(tokens if claim.text == text else tokenise(without_preamble(text))) or (text,)
    clause = clause_in(tokens)
    if clause is None:
        return Statement(wording, slots=_measures_in(tokens))
    denials = sum(token.word in lexicon.NEGATIONS for token in clause.helpers) + (clause.verb.stem in lexicon.OPPOSITES)
    verb = lexicon.OPPOSITES.get(clause.verb.stem, clause.verb.stem)
    subject, rest = ([t.stem for t in part if t.word not in _UNASSERTED] for part in (clause.subject, clause.rest))
    return Statement(
        wording=wording,
        clause=clause,
        assertion=(*subject, verb, *rest),
        is_denial=denials % 2 == 1,
        is_hedged=tokens[0].word in lexicon.POINTING or any(token.word in lexicon.HEDGES for token in tokens),
        slots=tuple(slot for slot in slots_in(clause) if slot.matter or clause.verb.stem == LIVE),  # "I live in"
        rejected=frozenset(telling_stems(tokenise(f"- {claim.rejected}")[1:])),
    )


def _wording(tokens: list[Token]) -> tuple[str, ...]:
    return tuple(
        # The ending stays, so that "likes" and "liked" differ.
        token.stem + token.word[-1] * token.word.endswith(("s", "ed", "ing"))
        if token.stem in _SAID_ALIKE
        else token.word
        for token in opening_phrase_last(tokens)
        if token.word not in _UNSAID
    )


def _measures_in(tokens: list[Token]) -> tuple[Slot, ...]:
    """Without a verb to go by, a changed measure is worth a look and no more."""
    return tuple(
        Slot(telling_stems(tokens[: value.start] + tokens[value.end :]), value, DIRECT, Holds.UNKNOWN)
        for value in values_in(tokens)[-2:]
        if value.start > 1 and (value.kind in MEASURES or (value.kind is Kind.LABEL and len(tokens) - value.end == 1))
    )
