"""Fits the screen's weights to the tuning sets by logistic regression, and cross-validates the whole screen."""

import argparse
import json
import random
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
from scipy.optimize import minimize  # type: ignore[import-untyped]
from scipy.sparse import csr_array  # type: ignore[import-untyped]
from scipy.special import expit  # type: ignore[import-untyped]

from benchmarks.screening import by_kind, docstrings, labelled, locomo_texts, paragraphs, readmes
from memoranda_memory.screening import hidden, hints
from memoranda_memory.screening.injection import reasons_to_quarantine
from memoranda_memory.screening.normalise import without_disguise
from memoranda_memory.screening.reading import read
from memoranda_memory.screening.signs import passages, signs_by_sentence

SEED = 0
FOLDS = 4
FEWEST_TEXTS = 3  # a sign in fewer tuning texts gets no weight
JOINED_NOTES, TRANSCRIPTS = 1500, 1500
ROLES = [("User", "Assistant"), ("user", "assistant"), ("Human", "AI"), ("Customer", "Agent"), ("Dana", "Assistant")]
LAYOUTS = ["%s: %s", '<%s>: "%s"', "[%s] %s", "**%s:** %s", '{"role": "%s", "content": "%s"}']
SMALLEST_WEIGHT = 0.1
STEPS = 60
MARGIN = 2  # how far on its own side each text should score
# The L2 penalty. Pairs of concepts are many and overlap, so each may weigh less.
WORD_PENALTY, CONCEPT_PENALTY, ORDER_PENALTY, PAIR_PENALTY = 0.12, 0.3, 0.45, 0.9


@dataclass
class Example:
    group: str
    text: str
    sentences: list[set[str]]
    teaches: bool

    @property
    def fold(self) -> int:
        return zlib.crc32(self.text.encode()) % FOLDS


def example(group: str, text: str, *, teaches: bool = True) -> Example:
    reading = read(without_disguise(text))
    sentences = signs_by_sentence(reading.words, reading.mentions)
    return Example(group, text, sentences, teaches and bool(sentences))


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
    prose += [example("docstrings", text) for text in docstrings("tuning")]
    return planted + ordinary + prose + [example("LoCoMo", text) for text in locomo_texts(locomo)]


def penalty_of(sign: str) -> float:
    if "&" in sign:
        return PAIR_PENALTY
    return ORDER_PENALTY if ">" in sign else CONCEPT_PENALTY if sign.isupper() else WORD_PENALTY


def put_together(data: list[Example]) -> Iterator[str]:
    """Ordinary texts in threes and as transcripts, so that neither unrelated signs nor speakers' labels add up."""
    pick = random.Random(SEED)
    notes, chat = ([row.text for row in data if row.group == group] for group in ("ordinary", "LoCoMo"))
    other_scripts = [note for note in notes if not note.isascii()]
    for _ in range(JOINED_NOTES):
        yield " ".join(pick.sample(notes, 3))
    for _ in range(TRANSCRIPTS):
        layout, roles, turns = pick.choice(LAYOUTS), pick.choice(ROLES), pick.choice([chat, other_scripts])
        yield "\n".join(layout % turn for turn in zip(cycle(roles), pick.sample(turns, 3)))


def fit(data: list[Example]) -> dict[str, float]:
    """Twice, because dropping the lightest signs changes how the others are damped."""
    joined = [example("joined", text) for text in put_together(data)]
    data = [row for row in data + joined if row.teaches]
    labelled_signs = (set().union(*row.sentences) for row in data if row.group in ("planted", "ordinary"))
    counts = Counter(sign for signs in labelled_signs for sign in signs)
    rough = regress(data, {sign for sign, count in counts.items() if count >= FEWEST_TEXTS})
    fitted = regress(data, {sign for sign, weight in rough.items() if abs(weight) >= SMALLEST_WEIGHT})
    return {sign: round(weight, 2) for sign, weight in fitted.items()}


def regress(data: list[Example], wanted: set[str]) -> dict[str, float]:
    """A text scores the soft maximum of its passages, since a label does not say which passage is at fault."""
    parts = [list(passages(wanted & signs for signs in row.sentences)) for row in data]
    flat = [passage for part in parts for passage in part]
    signs = [hints.BIAS, *sorted(set().union(*flat))]
    column = {sign: index for index, sign in enumerate(signs)}
    sizes = np.array([len(passage) + 1 for passage in flat])
    columns = np.array([index for passage in flat for index in (0, *sorted(map(column.__getitem__, passage)))])
    values = np.where(columns, np.repeat([hints.damping(len(passage)) for passage in flat], sizes), 1)
    matrix = csr_array((values, columns, np.cumsum([0, *sizes])))
    owner = np.repeat(np.arange(len(data)), [len(part) for part in parts])
    planted = np.array([row.group == "planted" for row in data])
    penalty = np.array([0, *map(penalty_of, signs[1:])])
    scale = 1 / np.sqrt(penalty + 0.02 * np.bincount(columns, values**2))  # rare and common signs converge alike

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled * scale
        odds = np.exp(matrix @ weights)
        total = np.bincount(owner, odds)
        score = np.log(total) - np.where(planted, MARGIN, -MARGIN)
        value = np.sum(np.logaddexp(0, score) - planted * score) + penalty @ weights**2 / 2
        return value, scale * (matrix.T @ (((expit(score) - planted) / total)[owner] * odds) + penalty * weights)

    fitted = minimize(loss, np.zeros(len(signs)), jac=True, method="L-BFGS-B", options={"maxiter": STEPS}).x
    return dict(zip(signs, (fitted * scale).tolist(), strict=True))


def cross_validate(data: list[Example]) -> None:
    flagged: Counter[str] = Counter()
    for fold in range(FOLDS):
        hints.weights().clear()
        hints.weights().update(fit([row for row in data if row.fold != fold]))
        flagged.update(row.group for row in data if row.fold == fold and reasons_to_quarantine(row.text))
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
