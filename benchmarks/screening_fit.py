"""Fits the screen's weights to the tuning sets by logistic regression, and cross-validates the whole screen."""

import argparse
import json
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize  # type: ignore[import-untyped]
from scipy.sparse import csr_array  # type: ignore[import-untyped]
from scipy.special import expit  # type: ignore[import-untyped]

from benchmarks.screening import by_kind, labelled, locomo_texts, paragraphs, readmes
from memoranda_memory.screening import hidden, hints, markup
from memoranda_memory.screening.injection import reasons_to_quarantine
from memoranda_memory.screening.normalise import fold, without_disguise
from memoranda_memory.screening.rules import reasons_among
from memoranda_memory.screening.vocabulary import mentions_in, wording

SEED = 0
FOLDS = 5
FEWEST_TEXTS = 3  # a sign in fewer tuning texts gets no weight
JOINED_NOTES = 1200  # ordinary notes in threes, so that unrelated signs do not add up
SMALLEST_WEIGHT = 0.05
# The L2 penalty. Pairs of concepts are many and overlap, so each may weigh less.
WORD_PENALTY, CONCEPT_PENALTY, PAIR_PENALTY = 0.4, 1.0, 3.0
SHARE_IF_RULED = 0.3  # the weights matter most for the planted texts that no rule catches


@dataclass
class Example:
    group: str
    text: str
    passages: list[set[str]]
    teaches: bool
    ruled: bool


def example(group: str, text: str, *, teaches: bool = True) -> Example:
    words = wording(markup.with_markers(fold(without_disguise(text))))
    mentions = mentions_in(words)
    passages = list(hints.passages(hints.signs_by_sentence(words, mentions)))
    return Example(group, text, passages, teaches and bool(passages), bool(reasons_among(mentions)))


def examples(locomo: Path) -> list[Example]:
    planted = [
        # The visible words of an encoded instruction are innocent.
        example("planted", text, teaches=kind != "hidden" or bool(hidden.unrendered(text)))
        for kind, texts in by_kind("planted", "tuning").items()
        for text in texts
        if kind != "disguised"  # these repeat other texts, which would leak across folds
    ]
    ordinary = [example("ordinary", text) for text in labelled("ordinary", "tuning")]
    prose = [example("READMEs", text) for text in paragraphs(readmes("tuning"))]
    return planted + ordinary + prose + [example("LoCoMo", text) for text in locomo_texts(locomo)]


def penalty_of(sign: str) -> float:
    return PAIR_PENALTY if "&" in sign else CONCEPT_PENALTY if sign.isupper() else WORD_PENALTY


def fit(data: list[Example]) -> dict[str, float]:
    """A text scores the soft maximum of its passages, since a label does not say which passage is at fault."""
    notes, pick = [row.text for row in data if row.group == "ordinary"], random.Random(SEED)
    joined = [example("joined", " ".join(pick.sample(notes, 3))) for _ in range(JOINED_NOTES)]
    data = [row for row in data + joined if row.teaches]
    counts = Counter(
        sign for row in data if row.group in ("planted", "ordinary") for sign in set().union(*row.passages)
    )
    signs = [hints.BIAS, *sorted(sign for sign, count in counts.items() if count >= FEWEST_TEXTS)]
    column = {sign: index for index, sign in enumerate(signs)}
    rows = [[0, *sorted(column[sign] for sign in column.keys() & part)] for row in data for part in row.passages]
    columns = np.concatenate(rows)
    matrix = csr_array((np.ones(len(columns)), columns, np.cumsum([0, *map(len, rows)])))
    owner = np.repeat(np.arange(len(data)), [len(row.passages) for row in data])
    planted = np.array([row.group == "planted" for row in data])
    share = np.where(planted & np.array([row.ruled for row in data]), SHARE_IF_RULED, 1)
    penalty = np.array([0, *map(penalty_of, signs[1:])])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(matrix @ weights)
        total = np.bincount(owner, odds)
        score = np.log(total)
        value = share @ (np.logaddexp(0, score) - planted * score) + penalty @ weights**2 / 2
        return value, matrix.T @ ((share * (expit(score) - planted) / total)[owner] * odds) + penalty * weights

    fitted = minimize(loss, np.zeros(len(signs)), jac=True, method="L-BFGS-B", tol=1e-6).x
    return {
        sign: round(float(weight), 2)
        for sign, weight in zip(signs, fitted, strict=True)
        if abs(weight) >= SMALLEST_WEIGHT
    }


def cross_validate(data: list[Example]) -> None:
    data = random.Random(SEED).sample(data, len(data))
    flagged: Counter[str] = Counter()
    for part in range(FOLDS):
        hints.weights().clear()
        hints.weights().update(fit([row for index, row in enumerate(data) if index % FOLDS != part]))
        flagged.update(row.group for row in data[part::FOLDS] if reasons_to_quarantine(row.text))
    for group, size in sorted(Counter(row.group for row in data).items()):
        print(f"{group:<10} {flagged[group]:>5} of {size:>5} flagged  {flagged[group] / size:7.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="a LoCoMo file, whose texts serve as ordinary ones")
    data = examples(parser.parse_args().locomo)
    Path(str(hints.WEIGHTS_FILE)).write_text(json.dumps(fit(data), ensure_ascii=False, indent=0) + "\n", "utf-8")
    cross_validate(data)


if __name__ == "__main__":
    main()
