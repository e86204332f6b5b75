"""The work that every system is given. Standard library only, because Mem0 runs it in an environment of its own."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from statistics import fmean, median, quantiles
from typing import Protocol

from benchmarks.locomo import Conversation, Item

BATCH_SIZE = 100
CLIENTS = 16
LOAD_SECONDS = 10
Figures = dict[str, float]


class System(Protocol):
    def write(self, user: str, turn: Item) -> None: ...

    def write_batch(self, user: str, turns: Sequence[Item]) -> None: ...

    def search(self, user: str, query: str) -> list[Item]:
        """The ten best turns."""


def measure(system: System, conversations: Sequence[Conversation], *, concurrent: bool) -> Figures:
    """The first conversation is written a turn at a time, the others in batches; then every question is asked."""
    first, *others = conversations
    writes = []
    for turn in first.turns:
        started = time.perf_counter()
        system.write(first.name, turn)
        writes.append(time.perf_counter() - started)

    started = time.perf_counter()
    for conversation in others:
        for offset in range(0, len(conversation.turns), BATCH_SIZE):
            system.write_batch(conversation.name, conversation.turns[offset : offset + BATCH_SIZE])
    loaded_a_second = sum(len(conversation.turns) for conversation in others) / (time.perf_counter() - started)

    searches, recalls = [], []
    for conversation in conversations:
        for question in conversation.questions:
            started = time.perf_counter()
            found = system.search(conversation.name, question.text)
            searches.append(time.perf_counter() - started)
            recalls.append(question.recall(found))
    figures = {
        "recall@10": fmean(recalls),
        "search, median ms": 1000 * median(searches),
        "write, median ms": 1000 * median(writes),
        "batch load a second": loaded_a_second,
    }
    return figures | (_under_load(system, conversations) if concurrent else {})


def _under_load(system: System, conversations: Sequence[Conversation]) -> Figures:
    queries = [
        (conversation.name, question.text) for conversation in conversations for question in conversation.questions
    ]
    started = time.perf_counter()

    def client(number: int) -> list[float]:
        seconds = []
        for user, query in islice(cycle(queries), number * len(queries) // CLIENTS, None):
            if (sent := time.perf_counter()) > started + LOAD_SECONDS:
                break
            system.search(user, query)
            seconds.append(time.perf_counter() - sent)
        return seconds

    with ThreadPoolExecutor(CLIENTS) as pool:
        times = [seconds for own in pool.map(client, range(CLIENTS)) for seconds in own]
    return {
        f"searches a second, {CLIENTS} clients": len(times) / (time.perf_counter() - started),
        "under load, median ms": 1000 * median(times),
        "under load, p99 ms": 1000 * quantiles(times, n=100)[-1],
    }


def as_text(turn: Item) -> str:
    """A peer has no field for the speaker, so it gets the name in the text."""
    return f"{turn.fields['speaker']}: {turn.fields['content']}"


def label_of(turn: Item) -> str:
    return min(turn.sources)


def labelled(label: str) -> Item:
    return Item({}, frozenset([label]))
