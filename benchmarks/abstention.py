"""How often search returns nothing, through REST: `python -m benchmarks.abstention LOCOMO_FILE`.

`unrelated_queries*.txt` are model-labelled: a language model wrote the questions to have nothing to do with the lives
of two friends. They were not sifted for words that the conversations also use.
"""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

import click

from benchmarks import locomo
from tests.support.stack import temporary_stack

UNRELATED = sorted(Path(__file__).parent.glob("unrelated_queries*.txt"))
BATCH = 500


@click.command()
@click.argument("locomo_file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(locomo_file: Path) -> None:
    """Put unrelated queries, and its own questions, to each conversation as messages and as facts."""
    unrelated = {file.stem: file.read_text(encoding="utf-8").splitlines() for file in UNRELATED}
    empty: dict[str, list[bool]] = defaultdict(list)
    with temporary_stack() as stack:
        workspace = stack.new_workspace()
        for conversation in locomo.load(locomo_file):
            for form, items in (("messages", conversation.turns), ("facts", conversation.observations)):
                user = workspace.within(userId=f"{conversation.name} {form}")
                for start in range(0, len(items), BATCH):
                    user.add_batch(item.fields for item in items[start : start + BATCH])
                answerable = [question.text for question in locomo.answerable(conversation.questions, items)]
                for kind, queries in (unrelated | {"answerable": answerable}).items():
                    empty[f"{form}, {kind}"] += [not user.search(query) for query in queries]
    for group, outcomes in empty.items():
        print(f"{group}: {fmean(outcomes):.1%} of {len(outcomes)} return nothing")


if __name__ == "__main__":
    main()
