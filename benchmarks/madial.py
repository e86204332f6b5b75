"""Reads MADial-Bench (He et al., NAACL 2025): https://github.com/hejunqing/MADial-Bench."""

import json
from pathlib import Path
from typing import Any

from benchmarks.locomo import Item, Question


def load(folder: Path, language: str) -> tuple[list[Item], list[Question]]:
    """All of a language's memories as plain facts. A query is the dialogue before its test turn."""
    items = [
        Item({"content": memory["event"]}, frozenset([label]))
        for line in _lines(folder / f"MADial-Bench-{language}-memory.json")
        for label, memory in line.items()
    ]
    questions = (
        Question("".join(line["dialogue"][1 : line["test-turn"][0]]), frozenset(map(str, line["relevant-id"])))
        for line in _lines(folder / f"MADial-Bench-{language}-dialogue.json")
    )
    return items, list(questions)


def _lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
