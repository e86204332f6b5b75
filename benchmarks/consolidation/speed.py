"""What consolidation and context cost, through REST: python -m benchmarks.consolidation.speed [--decisions N ...].

It starts a stack of its own. Run it on a quiet machine.
"""

import itertools
import statistics
import time
from collections.abc import Iterator

import click
import httpx

from benchmarks import growth
from tests.support.caller import Caller
from tests.support.stack import temporary_stack

MATTERS = (
    "The {name} service listens on port {value}",
    "Backups of {name} are kept for {value} days",
    "The budget for {name} is ${value}",
    "Alerts from {name} go to pager {value}",
)
CHANGED_EVERY = 4
ROUNDS = 300


def decisions(count: int) -> Iterator[dict[str, str]]:
    """A fifth of them change an earlier one. The last kind of matter can have several values, and so stays."""
    matters = count * CHANGED_EVERY // (CHANGED_EVERY + 1)
    changed = (n for n in range(matters) if n // len(MATTERS) % CHANGED_EVERY == 0)
    for position, number in enumerate(itertools.islice(itertools.chain(range(matters), changed), count)):
        name = f"{growth.NAMES[number // len(MATTERS) % len(growth.NAMES)]}-{number // len(MATTERS)}"
        yield {"type": "decision", "content": MATTERS[number % len(MATTERS)].format(name=name, value=10 + position)}


def time_consolidation(admin: Caller, count: int) -> None:
    items = list(decisions(count))
    for start in range(0, count, growth.BATCH):
        admin.add_batch(items[start : start + growth.BATCH])
    for what in ("first pass", "pass with nothing new"):
        started = time.perf_counter()
        done = admin.post("/v1/memory/consolidate")
        click.echo(
            f"{count:,} decisions, {what}: {time.perf_counter() - started:.3f} s, {done['superseded']:,} superseded"
        )


def time_context(caller: Caller) -> None:
    """The calls take turns, so that a change in the machine's load touches them alike."""
    growth.load(caller, range(growth.SMALL))
    calls = {
        "search": lambda query: caller.post("/v1/memory/search", query=query),
        "context": lambda query: caller.post("/v1/memory/context", query=query),
        "context for a run": lambda query: caller.post("/v1/memory/context", query=query, runId=query),
        "context of 500 tokens": lambda query: caller.post("/v1/memory/context", query=query, tokenBudget=500),
    }
    questions = growth.questions()
    rounds = [[growth.milliseconds(call, next(questions)) for call in calls.values()] for _ in range(ROUNDS)]
    medians = dict(zip(calls, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    for what, median in medians.items():
        click.echo(f"{what}: {median:.2f} ms, {median / medians['search']:.2f} times a search")


@click.command()
@click.option("--decisions", "counts", type=int, multiple=True, default=[10_000, 100_000], show_default=True)
def main(counts: list[int]) -> None:
    with temporary_stack(MEMORANDA_CONSOLIDATION_DELAY_SECONDS="86400") as stack:
        stack.http.timeout = httpx.Timeout(900)
        time_context(stack.new_workspace().within(userId="ada"))
        for count in counts:
            time_consolidation(stack.new_workspace(), count)


if __name__ == "__main__":
    main()
