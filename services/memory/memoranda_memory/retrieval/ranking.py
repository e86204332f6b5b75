"""Ranking: a weighted sum of named signals. Pure, so the same data always gives the same order."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from memoranda_memory.retrieval.candidates import REACH, Candidates, Column, Runs
from memoranda_memory.retrieval.question import Question
from memoranda_memory.retrieval.signals import signals

WEIGHTS: Mapping[str, float] = {
    "dense": 2.5,
    "lexical": 2.8,
    "both": -2.0,
    "exact": 40.0,
    "alone": 2.0,
    "alone_dense": 4.0,
    "alone_lexical": 3.0,
    "previous": 0.8,
    "second_previous": 0.8,
    "next": 0.5,
    "second_next": 0.1,
    "answers": 1.7,
    "run_dense": 1.1,
    "run_lexical": 0.9,
    "words_nearby": 2.4,
    "words_in_run": 0.8,
    "speaker": 2.3,
    "date": 3.0,
    "tells_when": 2.2,
    "tells_name": 1.5,
    "has_name": 0.4,
    "tells_event": 0.5,
    "length": 2.0,
    "asks": -1.2,
    "opens_run": 0.5,
    "doubt": -1.5,
}


class Ranking(NamedTuple):
    order: list[int]
    """The indices of the relevant candidates, best first."""
    scores: list[float]


def rank(question: Question, candidates: Candidates, weights: Mapping[str, float] = WEIGHTS) -> Ranking:
    """On a tie, the newer comes first."""
    if not candidates.matches.any():
        return Ranking([], [])
    runs = Runs(candidates.traits)
    values = signals(question, candidates, runs)
    scores = np.array(list(weights.values())) @ np.array([values[name] for name in weights], float)
    scores = scores.round(9)  # or rounding noise would decide between equals
    relevant = is_relevant(candidates, runs)
    order = np.lexsort((-candidates.traits["time"], -scores))
    return Ranking(order[relevant[order]].tolist(), scores.tolist())


def is_relevant(candidates: Candidates, runs: Runs) -> Column:
    """It matches the query, or lies next to a match in its run."""
    before, own, after = runs.around(candidates.matches)[REACH - 1 : REACH + 2]
    relevant: Column = before | own | after
    return relevant
