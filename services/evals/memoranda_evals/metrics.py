"""Ranking metrics as trec_eval defines them, and their bootstrap intervals."""

import math
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

DEFINITIONS = "trec_eval/1"  # part of the comparable key: change it with any formula here
RESAMPLES = 2000
_SEED = 0


class Scores(NamedTuple):
    """One case's share of each mean in the reply, under that mean's name."""

    hit_rate: float
    recall_at_k: float
    precision_at_k: float
    mrr: float
    ndcg_at_k: float


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def score(retrieved: Sequence[str], expected: Collection[str], k: int) -> Scores:
    ranks = [rank for rank, memory in enumerate(retrieved[:k], 1) if memory in expected]
    return Scores(
        hit_rate=float(bool(ranks)),
        recall_at_k=len(ranks) / len(expected),
        precision_at_k=len(ranks) / k,
        mrr=1 / ranks[0] if ranks else 0,
        ndcg_at_k=_gain(ranks) / _gain(range(1, min(k, len(expected)) + 1)),
    )


def estimates(cases: Sequence[Scores]) -> dict[str, Estimate]:
    """Each metric's mean and its 95% percentile interval. With no cases there are none."""
    if not cases:
        return {}
    table = np.array(cases)
    # Unlike numpy's newer generators, this one promises the same numbers in every version.
    draws = np.random.RandomState(_SEED).randint(len(cases), size=(RESAMPLES, len(cases)))
    found = {}
    for name, column in zip(Scores._fields, table.T, strict=True):
        mean = fmean(column)
        low, high = np.percentile(column[draws].mean(axis=1), [2.5, 97.5])
        found[name] = Estimate(mean, min(low, mean), max(high, mean))  # rounding can put equal values astride it
    return found


def share(outcomes: Sequence[bool]) -> float | None:
    return fmean(outcomes) if outcomes else None


def _gain(ranks: Sequence[int]) -> float:
    return sum(1 / math.log2(rank + 1) for rank in ranks)
