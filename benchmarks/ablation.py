"""What each ranking signal is worth on conversations that it was not tuned on.

`python -m benchmarks.ablation LOCOMO_FILE`
"""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import click
import numpy as np

from benchmarks import locomo
from benchmarks.offline import K, Trial, trials
from memoranda_memory.retrieval.candidates import Column, Runs
from memoranda_memory.retrieval.ranking import WEIGHTS, is_relevant
from memoranda_memory.retrieval.signals import signals

# These are the same for every turn of a conversation, or never occur in one.
UNFITTED = ("exact", "doubt", "alone", "alone_match")
FITTED = [name for name in WEIGHTS if name not in UNFITTED]
NEWTON_STEPS = 8
RIDGE = 0.2


class Example(NamedTuple):
    """A question's relevant candidates: their signals, and each one's share of the evidence."""

    trial: Trial
    signals: Mapping[str, Column]
    evidence: Column

    @staticmethod
    def of(trial: Trial) -> "Example":
        runs = Runs(trial.candidates.traits)
        relevant = is_relevant(trial.candidates, runs)
        values = signals(trial.question, trial.candidates, runs)
        evidence = np.array([trial.recall([hit]) for hit in trial.candidates.hits])
        return Example(trial, {name: values[name][relevant] for name in FITTED}, evidence[relevant])

    def table(self, names: Sequence[str]) -> Column:
        return np.array([self.signals[name] for name in names], float).T


def softmax(scores: Column) -> Column:
    odds: Column = np.exp(scores - scores.max())
    return odds / float(odds.sum())


def fit(examples: Sequence[Example], names: Sequence[str]) -> dict[str, float]:
    """The weights under which the evidence is the likeliest pick among each question's candidates."""
    tables = [(example.table(names), example.evidence) for example in examples if example.evidence.any()]
    weights = np.zeros(len(names))
    for _ in range(NEWTON_STEPS):
        gradient, curvature = RIDGE * weights, RIDGE * np.eye(len(names))
        for table, evidence in tables:
            chances = softmax(table @ weights)
            centred = table - chances @ table
            gradient -= evidence @ centred
            curvature += evidence.sum() * (centred.T * chances) @ centred
        step = np.linalg.solve(curvature, gradient)
        weights -= step / max(1, np.abs(step).max() / 2)
    return dict(zip(names, weights.tolist(), strict=True))


def loss(example: Example, weights: Mapping[str, float]) -> float:
    """Cross-entropy. It sees every change of rank, where recall sees only those across the cut."""
    if not example.evidence.any():
        return 0
    return float(-example.evidence @ np.log(softmax(example.table(list(weights)) @ list(weights.values()))))


def held_out(conversations: Sequence[Sequence[Example]], names: Sequence[str]) -> tuple[float, float]:
    """Mean recall and loss, each conversation ranked with weights fitted on the others."""
    results = []
    for tested in conversations:
        weights = fit([example for other in conversations if other is not tested for example in other], names)
        results += [(example.trial.ranked_recall(weights), loss(example, weights)) for example in tested]
    return fmean(recall for recall, _ in results), fmean(cost for _, cost in results)


@click.command()
@click.argument("locomo_file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(locomo_file: Path) -> None:
    """Leave out one signal at a time, refit the rest, and test on one conversation at a time."""
    conversations = [
        [Example.of(trial) for trial in asyncio.run(trials(conversation.turns, conversation.questions))]
        for conversation in locomo.load(locomo_file)
    ]
    examples = [example for conversation in conversations for example in conversation]
    fitted = fit(examples, FITTED)
    recall, cost = held_out(conversations, FITTED)
    print(f"recall@{K} with the shipped weights: {fmean(example.trial.ranked_recall() for example in examples):.3f}")
    print(f"held out: recall@{K} {recall:.3f}, loss {cost:.3f}")
    print(f"{'without':14}{'recall':>8}{'loss':>8}{'weight':>8}{'fitted':>8}")
    for name in FITTED:
        recall_without, cost_without = held_out(conversations, [other for other in FITTED if other != name])
        changes = f"{recall_without - recall:+8.3f}{cost_without - cost:+8.3f}"
        print(f"{name:14}{changes}{WEIGHTS[name]:8.1f}{fitted[name]:8.1f}")


if __name__ == "__main__":
    main()
