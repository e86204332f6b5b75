"""Scores the pair judge on model-labelled pairs: python -m benchmarks.consolidation.accuracy [--half tuning]."""

import csv
import hashlib
from dataclasses import dataclass
from pathlib import Path

import click

from memoranda_memory.consolidation.judging.judge import Verdict, judge
from memoranda_memory.consolidation.judging.statements import read_statement

PAIRS = Path(__file__).with_name("pairs.tsv")
INDEPENDENT = PAIRS.with_name("independent.tsv")  # written without sight of the rules or of the other pairs
HALVES = ("tuning", "held-out")


@dataclass(frozen=True)
class Judged:
    label: str
    earlier: str
    later: str
    verdict: Verdict

    @property
    def is_automatic(self) -> bool:
        return self.verdict in (Verdict.REPLACEMENT, Verdict.RESTATEMENT)

    @property
    def is_right(self) -> bool:
        return self.verdict == self.label or (self.label == "distinct" and not self.is_automatic)


def judge_half(half: str, pairs: Path = PAIRS) -> list[Judged]:
    """A pair's half follows from its text, so nobody chose it."""
    with pairs.open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [
        Judged(label, earlier, later, judge(read_statement(earlier), read_statement(later)))
        for label, earlier, later in ((row["label"], row["earlier"], row["later"]) for row in rows)
        if half in ("both", HALVES[hashlib.sha256((earlier + later).encode()).digest()[0] % 2])
    ]


@click.command()
@click.option("--half", type=click.Choice([*HALVES, "both"]), default="held-out", show_default=True)
@click.option("--pairs", type=click.Path(exists=True, dir_okay=False, path_type=Path), default=PAIRS)
@click.option("--misses", is_flag=True, help="List the pairs whose verdict is not their label.")
def main(half: str, pairs: Path, misses: bool) -> None:
    judged = judge_half(half, pairs)
    automatic = [pair for pair in judged if pair.is_automatic]
    click.echo(
        f"{len(judged)} pairs; wrong automatic steps: {sum(not p.is_right for p in automatic)} of {len(automatic)}"
    )
    for label in ("replacement", "restatement", "distinct"):
        verdicts = [pair.verdict for pair in judged if pair.label == label]
        click.echo(f"{label} ({len(verdicts)}): " + ", ".join(f"{verdicts.count(v)} {v}" for v in Verdict))
    for pair in judged:
        if misses and not pair.is_right:
            click.echo(f"{pair.label}, judged {pair.verdict}: {pair.earlier} | {pair.later}")


if __name__ == "__main__":
    main()
