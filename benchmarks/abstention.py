"""How often search returns nothing, through REST: `python -m benchmarks.abstention LOCOMO_FILE`.

`abstention_sets/` is model-labelled. A language model read the facts of LoCoMo's first five conversations, and wrote
queries on other subjects, and loose queries that a conversation answers. None were sifted for the words they share.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import click

from benchmarks import locomo
from tests.support.stack import temporary_stack

SETS = Path(__file__).with_name("abstention_sets")
CONVERSATIONS = 5
BATCH = 500


def labelled_queries(conversation: int) -> Iterator[tuple[str, list[str]]]:
    for half in ("tuning", "held_out"):
        yield f"unrelated, {half}", (SETS / half / "unrelated.txt").read_text(encoding="utf-8").splitlines()
        rows = map(json.loads, (SETS / half / "related.jsonl").read_text(encoding="utf-8").splitlines())
        yield f"related, {half}", [row["query"] for row in rows if row["conversation"] == conversation]


@click.command()
@click.argument("locomo_file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(locomo_file: Path) -> None:
    """Put the labelled queries, and its own questions, to each conversation as messages and as facts."""
    empty: dict[str, list[bool]] = defaultdict(list)
    with temporary_stack() as stack:
        workspace = stack.new_workspace()
        for number, conversation in enumerate(locomo.load(locomo_file)[:CONVERSATIONS]):
            for form, items in (("messages", conversation.turns), ("facts", conversation.observations)):
                user = workspace.within(userId=f"{conversation.name} {form}")
                for start in range(0, len(items), BATCH):
                    user.add_batch(item.fields for item in items[start : start + BATCH])
                own = [question.text for question in locomo.answerable(conversation.questions, items)]
                for kind, queries in (*labelled_queries(number), ("its own questions", own)):
                    empty[f"{form}, {kind}"] += [not user.search(query) for query in queries]
    for group, outcomes in empty.items():
        print(f"{group}: {fmean(outcomes):.1%} of {len(outcomes)} return nothing")


if __name__ == "__main__":
    main()
