"""Ranking on memories with no run or speaker, beside each side of the index alone.

`python -m benchmarks.plain_facts LOCOMO_FILE MADIAL_FOLDER`
"""

import asyncio
from collections.abc import Iterable, Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks import locomo, madial
from benchmarks.offline import K, trials
from memoranda_memory.index.documents import Query

Corpus = tuple[Sequence[locomo.Item], Sequence[locomo.Question]]


async def recalls(corpora: Iterable[Corpus]) -> list[tuple[float, float, float]]:
    """For each question: by dense alone, by BM25 alone, and as ranked."""
    found = []
    for items, questions in corpora:
        for trial in await trials(items, locomo.answerable(questions, items)):
            dense, lexical = await trial.store.search(Query(trial.asked.text, trial.question.terms, []))
            found.append((trial.recall(dense), trial.recall(lexical), trial.ranked_recall()))
    return found


@click.command()
@click.argument("locomo_file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("madial_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(locomo_file: Path, madial_folder: Path) -> None:
    """Print recall on LoCoMo's observations and on both languages of MADial-Bench."""
    data: dict[str, list[Corpus]] = {
        "LoCoMo observations": [(each.observations, each.questions) for each in locomo.load(locomo_file)],
        "MADial, English": [madial.load(madial_folder, "en")],
        "MADial, Chinese": [madial.load(madial_folder, "zh")],
    }
    print(f"{f'recall@{K}':22}{'queries':>8}{'dense':>8}{'BM25':>8}{'ranked':>8}")
    for name, corpora in data.items():
        found = asyncio.run(recalls(corpora))
        print(f"{name:22}{len(found):8}" + "".join(f"{mean:8.3f}" for mean in np.mean(found, axis=0)))


if __name__ == "__main__":
    main()
