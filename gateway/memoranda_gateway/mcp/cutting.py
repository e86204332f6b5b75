"""Keeping a reply small enough for a model's context. Every cut is marked where it is made."""

from collections.abc import Sequence
from typing import Any

from memoranda_common import json_objects

TEXT_BUDGET = 16_000  # characters, for all the texts of one reply
DETAIL_BUDGET = 8_000  # the same for tags, metadata and source references


def search_results(reply: Any) -> Any:
    memories = [result["memory"] for result in reply["results"]]
    _cut([(memory, "content") for memory in memories], TEXT_BUDGET, "; get_memory has the whole text")
    details = [(memory, name) for memory in memories for name in ("tags", "metadata", "sourceRef") if memory[name]]
    sizes = [len(json_objects.render(memory[name])) for memory, name in details]
    share = _fair_share(sizes, DETAIL_BUDGET)
    for (memory, name), size in zip(details, sizes, strict=True):
        if size > share:
            mark = "[cut: see get_memory]"
            memory[name] = {"tags": [mark], "metadata": {"cut": mark}, "sourceRef": mark}[name]
    return reply


def explanation(reply: Any) -> Any:
    _cut([(entry, name) for entry in reply["history"] for name in ("oldValue", "newValue")], TEXT_BUDGET)
    return reply


def _cut(places: Sequence[tuple[Any, str]], budget: int, advice: str = "") -> None:
    texts = [holder[name] or "" for holder, name in places]
    share = _fair_share([len(text) for text in texts], budget)
    for (holder, name), text in zip(places, texts, strict=True):
        shortened = f"{text[:share]}… [cut: {len(text) - share} more characters{advice}]"
        if len(shortened) < len(text):
            holder[name] = shortened


def _fair_share(sizes: Sequence[int], budget: int) -> int:
    """The greatest size such that, with each larger one cut to it, all fit the budget."""
    for taken, size in enumerate(sorted(sizes)):
        if size > (share := budget // (len(sizes) - taken)):
            return share
        budget -= size
    return max(sizes, default=0)
