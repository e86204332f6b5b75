"""Recall@10 and median times through REST, with default settings: `python -m benchmarks.recall LOCOMO_FILE`."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, median

import click

from benchmarks import locomo
from tests.support.stack import temporary_stack

EVALUATION_CASES = 200


@contextmanager
def timed(milliseconds: list[float]) -> Iterator[None]:
    started = time.perf_counter()
    yield
    milliseconds.append(1000 * (time.perf_counter() - started))


@click.command()
@click.argument("locomo_file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(locomo_file: Path) -> None:
    """Store each conversation as one user's messages, one request a turn, then ask its questions."""
    times: dict[str, list[float]] = defaultdict(list)
    recalls: dict[str, list[float]] = defaultdict(list)
    with temporary_stack() as stack:
        workspace = stack.new_workspace()
        for conversation in locomo.load(locomo_file):
            user = workspace.within(userId=conversation.name)
            stored = {}
            for turn in conversation.turns:
                with timed(times["write"]):
                    stored[user.add(**turn.fields)] = turn
            for question in conversation.questions:
                with timed(times["search"]):
                    found = user.search(question.text)
                for group in ("all", f"category {question.category}", conversation.name):
                    recalls[group].append(question.recall(stored[memory] for memory in found))
            cases = [
                {"query": text, "expectedIds": [memory for memory, turn in stored.items() if turn.sources & evidence]}
                for text, evidence, _ in conversation.questions
            ]
            with timed(times[f"evaluation of {EVALUATION_CASES} cases"]):
                user.post("/v1/memory/evals/run", cases=(cases * EVALUATION_CASES)[:EVALUATION_CASES])
    for group, values in sorted(recalls.items()):
        print(f"recall@10, {group}: {fmean(values):.3f} ({len(values)} questions)")
    for operation, milliseconds in times.items():
        print(f"{operation}, median: {median(milliseconds):.1f} ms")


if __name__ == "__main__":
    main()
