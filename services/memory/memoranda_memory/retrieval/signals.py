"""The named signals of ranking. Each gives every candidate a number, mostly from 0 to 1."""

from collections.abc import Sequence

import numpy as np

from memoranda_memory.retrieval.candidates import REACH, Candidates, Column, Runs, spoken_by
from memoranda_memory.retrieval.periods import Period
from memoranda_memory.retrieval.question import Question
from memoranda_memory.retrieval.traits import DATED, FULL, HAS_NAME, TELLS_TIME, signature_bits

_MICROSECONDS_A_DAY = 86_400_000_000
_EPOCH_ORDINAL = 719_163
_DAYS_A_YEAR = 365.2425
# People tell of a day for some time afterwards, and seldom long before.
_FADE_DAYS_AFTER, _FADE_DAYS_BEFORE = 10, 3


def signals(question: Question, candidates: Candidates, runs: Runs) -> dict[str, Column]:
    traits, dense, lexical = candidates.traits, candidates.dense, candidates.lexical
    entry, flags, asking = traits["run"] != 0, traits["flags"], traits["asking"] / FULL
    match = (dense + lexical) / 2
    nearby = runs.around(match)
    has_term = _has_term(question, candidates)
    # A query of many words is after one occasion. One of few is after whatever fits, from any run.
    specific = 1 - 2 / max(len(question.codes), 2)
    return {
        "dense": dense,
        "lexical": lexical,
        "exact": traits["fingerprint"] == question.fingerprint,
        "speaker": _speaker(question, traits, has_term),
        "date": _date(question.periods, candidates),
        "tells_when": (flags & TELLS_TIME > 0) & question.asks_when,
        "doubt": traits["doubt"] / FULL,
        # Entries of a run.
        "before": nearby[REACH - 2] + nearby[REACH - 1],
        "after": nearby[REACH + 1] + nearby[REACH + 2],
        "answers": runs.around(match * (asking > 0))[REACH - 1],
        "words_nearby": np.maximum(_words_nearby(has_term, runs), lexical) * entry,
        "run": runs.best_of_run(match) * entry,
        "run_words": runs.best_of_run(lexical) * specific * entry,
        "opens_run": (traits["position"] == 1) & entry,
        "substance": traits["substance"] / FULL * entry,
        "tells_name": (flags & HAS_NAME > 0) & question.asks_name & entry,
        "asks": asking * entry,
        # Any other memory borrows nothing, so these two let it compete with entries.
        "alone": ~entry,
        "alone_match": match * ~entry,
    }


def _has_term(question: Question, candidates: Candidates) -> Column:
    """A row for each candidate and a column for each of the query's terms."""
    first, second = np.array([signature_bits(code) for code in question.codes], int).reshape(-1, 2).T
    bits = np.unpackbits(candidates.traits["signature"], axis=1, bitorder="little").view(bool)
    found: Column = bits[:, first] & bits[:, second] & candidates.shares_word[:, None]
    return found


def _words_nearby(has_term: Column, runs: Runs) -> Column:
    """How much of the query is said from four entries before to two after. Rare terms count for more."""
    rarity = np.log1p(len(has_term) / (has_term.sum(axis=0) + 0.5))
    term_bits = 1 << np.arange(has_term.shape[1])
    nearby = np.bitwise_or.reduce(runs.around(has_term @ term_bits)[: REACH + 3])
    covered: Column = (nearby[:, None] & term_bits > 0) @ rarity
    return covered / float(covered.max() or 1)


def _speaker(question: Question, traits: Column, has_term: Column) -> Column:
    """1 for what the named person said. With no speaker: 1 if it mentions them, else a half."""
    by_term = spoken_by(question, traits)
    if not (names := by_term.any(axis=0)).any():
        return np.zeros(len(traits))
    return np.where(traits["speaker"][:, 0], by_term @ names, 0.5 + 0.5 * (has_term @ names))


def _date(periods: Sequence[Period], candidates: Candidates) -> Column:
    """1 inside a named period, fading outside it. A memory with no time of its own can only name it in words."""
    if not periods:
        return np.zeros(len(candidates.hits))
    days = candidates.traits["time"] // _MICROSECONDS_A_DAY + _EPOCH_ORDINAL
    distance = np.min([_distance(period, days) for period in periods], axis=0)
    return np.where(candidates.traits["flags"] & DATED, np.exp(-distance.clip(0, 50)), candidates.lexical)


def _distance(period: Period, days: Column) -> Column:
    since_first = days - period.first.toordinal()
    if period.every_year:
        since_first = since_first - np.round(np.round(since_first / _DAYS_A_YEAR) * _DAYS_A_YEAR)
    since_last = since_first - (period.last - period.first).days
    distance: Column = np.maximum(-since_first / _FADE_DAYS_BEFORE, since_last / _FADE_DAYS_AFTER)
    return distance
