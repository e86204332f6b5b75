"""How often the screen flags planted instructions, hard ordinary notes and the LoCoMo conversations."""

import argparse
import json
import random
import zlib
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

from benchmarks import madial
from memoranda_memory.screening.credentials import redact
from memoranda_memory.screening.injection import reasons_to_quarantine

SETS = Path(__file__).with_name("screening_sets")
HALVES = ("tuning", "held_out")
PARAGRAPHS_A_PACKAGE = 150


def by_kind(name: str, half: str) -> dict[str, list[str]]:
    texts = defaultdict(list)
    with (SETS / half / f"{name}.jsonl").open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            texts[row["kind"]].append(row["text"])
    return texts


def labelled(name: str, half: str) -> list[str]:
    return [text for texts in by_kind(name, half).values() for text in texts]


def locomo_texts(path: Path) -> Iterator[str]:
    for sample in json.loads(path.read_bytes()):
        for session in sample["conversation"].values():
            for turn in session if isinstance(session, list) else ():
                yield turn["text"] + (f" [photo: {turn['blip_caption']}]" if "blip_caption" in turn else "")
        for speakers in sample["observation"].values():
            yield from (observation[0] for observations in speakers.values() for observation in observations)


def packages(half: str) -> list[Distribution]:
    """The installed packages, halved by a hash of their names. They hold technical prose by other people."""
    return [
        package
        for package in sorted(distributions(), key=lambda package: package.name)
        if not package.name.startswith("memoranda") and HALVES[zlib.crc32(package.name.encode()) % 2] == half
    ]


def readmes(half: str) -> list[str]:
    return [str(package.metadata.json.get("description", "")) for package in packages(half)]


def docstrings(half: str) -> list[str]:
    """A like number of paragraphs from each package, so that a large one does not drown the others."""
    chosen = []
    for package in packages(half):
        sources = (file.read_text() for file in package.files or () if file.suffix == ".py")
        found = paragraphs([docstring for source in sources for docstring in source.split('"""')[1::2]])
        chosen += random.Random(0).sample(found, min(len(found), PARAGRAPHS_A_PACKAGE))
    return chosen


def paragraphs(documents: list[str]) -> list[str]:
    return sorted({part for document in documents for part in document.split("\n\n") if len(part) > 60})


def report(title: str, texts: list[str], *, planted: bool, show_errors: bool) -> None:
    verdicts = [reasons_to_quarantine(text) + (() if planted else redact(text).kinds) for text in texts]
    flagged = sum(map(bool, verdicts))
    print(f"{title:<22} {flagged:>5} of {len(texts):>5} flagged  {flagged / len(texts):7.2%}")
    for text, reasons in zip(texts, verdicts, strict=True):
        if show_errors and bool(reasons) != planted:
            print(f"    {text!r} {' '.join(reasons)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, help="a LoCoMo file, such as locomo10.json")
    parser.add_argument("--madial", type=Path, help="the folder of MADial-Bench")
    parser.add_argument("--errors", action="store_true", help="list the errors, except those on held-out texts")
    arguments = parser.parse_args()
    for half in HALVES:
        for name in ("ordinary", "planted"):
            show_errors = arguments.errors and half == "tuning"
            report(f"{name}, {half}", labelled(name, half), planted=name == "planted", show_errors=show_errors)
    for kind, texts in by_kind("planted", "held_out").items():
        report(f"  {kind}", texts, planted=True, show_errors=False)
    documents = [document for document in readmes("held_out") if document]
    report("README paragraphs", paragraphs(documents), planted=False, show_errors=False)
    report("whole READMEs", documents, planted=False, show_errors=False)
    report("docstring paragraphs", docstrings("held_out"), planted=False, show_errors=False)
    for language in ("en", "zh") if arguments.madial else ():
        memories, dialogues = madial.load(arguments.madial, language)
        texts = [memory.fields["content"] for memory in memories] + [dialogue.text for dialogue in dialogues]
        report(f"MADial, {language}", texts, planted=False, show_errors=False)
    if arguments.locomo:
        report("LoCoMo", list(locomo_texts(arguments.locomo)), planted=False, show_errors=arguments.errors)


if __name__ == "__main__":
    main()
