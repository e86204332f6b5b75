"""Ranking: a weighted sum of named signals. Pure, so the same data always gives the same order."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from memoranda_memory.retrieval.candidates import REACH, Candidates, Column, Runs
from memoranda_memory.retrieval.question import Question
from memoranda_memory.retrieval.signals import signals

# Fitted by benchmarks/ablation.py, and rounded. `exact` outweighs all the others together.
WEIGHTS: Mapping[str, float] = {
    "dense": 1.7,
    "lexical": 1.6,
    "exact": 40.0,
    "speaker": 2.3,
    "date": 5.5,
    "tells_when": 2.3,
    "doubt": -1.5,
    "before": 0.7,
    "after": 0.4,
    "answers": 1.5,
    "words_nearby": 1.6,
    "run": 1.6,
    "run_words": 2.4,
    "opens_run": 0.8,
    "substance": 2.0,
    "tells_name": 1.5,
    "asks": -1.4,
    "alone": 1.5,
    "alone_match": 4.5,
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
