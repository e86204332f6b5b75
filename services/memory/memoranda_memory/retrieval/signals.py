"""The named signals of ranking. Each gives every candidate a number, mostly from 0 to 1."""

from collections.abc import Sequence

import numpy as np

from memoranda_memory.retrieval.candidates import REACH, Candidates, Column, Runs, spoken_by
from memoranda_memory.retrieval.periods import Period
from memoranda_memory.retrieval.question import Question
from memoranda_memory.retrieval.traits import FULL, HAS_NAME, TELLS_EVENT, TELLS_TIME, signature_bits

_MICROSECONDS_A_DAY = 86_400_000_000
_EPOCH_ORDINAL = 719_163
_DAYS_A_YEAR = 365.2425
# People tell of a day for some time afterwards, and seldom long before.
_FADE_DAYS_AFTER, _FADE_DAYS_BEFORE = 10, 3


def signals(question: Question, candidates: Candidates, runs: Runs) -> dict[str, Column]:
    traits, dense, lexical = candidates.traits, candidates.dense, candidates.lexical
    entry = traits["run"] != 0
    asking, flags = traits["asking"] / FULL, traits["flags"]
    match = (dense + lexical) / 2
    nearby = runs.around(match)
    has_term = _has_term(question, candidates)
    words_nearby, words_in_run = _coverage(has_term, runs)
    return {
        "dense": dense,
        "lexical": lexical,
        "both": dense * lexical,
        "exact": traits["fingerprint"] == question.fingerprint,
        "alone": ~entry,
        "alone_dense": dense * ~entry,
        "alone_lexical": lexical * ~entry,
        "previous": nearby[REACH - 1],
        "second_previous": nearby[REACH - 2],
        "next": nearby[REACH + 1],
        "second_next": nearby[REACH + 2],
        "answers": runs.around(match * (asking > 0))[REACH - 1],
        "run_dense": runs.over_run(np.maximum, dense) * entry,
        "run_lexical": runs.over_run(np.maximum, lexical) * entry,
        "words_nearby": np.maximum(words_nearby, lexical) * entry,
        "words_in_run": np.maximum(words_in_run, lexical) * entry,
        "speaker": _speaker(question, traits, has_term),
        "date": _closeness(question.periods, traits["time"]),
        "tells_when": (flags & TELLS_TIME > 0) & question.asks_when,
        "tells_name": (flags & HAS_NAME > 0) & question.asks_name & entry,
        "has_name": (flags & HAS_NAME > 0) & entry,
        "tells_event": (flags & TELLS_EVENT > 0) & entry,
        "length": traits["length"] / FULL * entry,
        "asks": asking * entry,
        "opens_run": (traits["position"] <= 1) & entry,
        "doubt": traits["doubt"] / FULL,
    }


def _has_term(question: Question, candidates: Candidates) -> Column:
    """A row for each candidate and a column for each of the query's terms."""
    first, second = np.array([signature_bits(code) for code in question.codes], int).reshape(-1, 2).T
    bits = np.unpackbits(candidates.traits["signature"], axis=1, bitorder="little").view(bool)
    found: Column = bits[:, first] & bits[:, second] & candidates.shares_word[:, None]
    return found


def _coverage(has_term: Column, runs: Runs) -> tuple[Column, Column]:
    """How much of the query is said around each entry, and in its whole run. Rare terms count for more."""
    rarity = np.log1p(len(has_term) / (has_term.sum(axis=0) + 0.5))
    term_bits = 1 << np.arange(has_term.shape[1])
    own = has_term @ term_bits
    nearby = np.bitwise_or.reduce(runs.around(own)[: REACH + 3])  # a topic carries forward more than back
    covered = (np.array([nearby, runs.over_run(np.bitwise_or, own)])[..., None] & term_bits > 0) @ rarity
    covered /= np.maximum(covered.max(axis=1, keepdims=True), 1e-9)
    return covered[0], covered[1]


def _speaker(question: Question, traits: Column, has_term: Column) -> Column:
    """1 for what the named person said. With no speaker: 1 if it mentions them, else a half."""
    by_term = spoken_by(question, traits)
    if not (names := by_term.any(axis=0)).any():
        return np.zeros(len(traits))
    return np.where(traits["speaker"][:, 0], by_term @ names, 0.5 + 0.5 * (has_term @ names))


def _closeness(periods: Sequence[Period], times: Column) -> Column:
    """1 inside a named period, fading outside it."""
    closeness = np.zeros(len(times))
    for first, last, every_year in periods:
        length = (last - first).days
        since_first = times // _MICROSECONDS_A_DAY + (_EPOCH_ORDINAL - first.toordinal())
        if every_year:
            since_first = since_first - np.round(np.round(since_first / _DAYS_A_YEAR) * _DAYS_A_YEAR)
        distance = np.maximum(-since_first / _FADE_DAYS_BEFORE, (since_first - length) / _FADE_DAYS_AFTER)
        closeness = np.maximum(closeness, np.exp(-distance.clip(0, 50)))
    return closeness
