"""The text of an abstraction or a procedure, made from its sources alone. Remaking it without one removes its part."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from memoranda_memory.derived.sources import gist
from memoranda_memory.entities.names import entity_key, names_in
from memoranda_memory.memories.record import Memory
from memoranda_memory.text.sentences import sentences

MIN_FACTS, MAX_FACTS = 5, 20
MIN_RUNS, MAX_RUNS = 3, 5
MAX_STEPS = 30
MAX_STEP_LENGTH = 400


class Source(NamedTuple):
    memory: Memory
    goal: str | None
    """That of its run, if the run succeeded."""


class Composed(NamedTuple):
    type: str
    content: str
    sources: list[Memory]


def compose(sources: Sequence[Source]) -> Composed | None:
    """None when the sources have nothing in common."""
    oldest_first = sorted(sources, key=lambda source: source.memory.ordinal)
    if entries := [source for source in oldest_first if source.memory.type == "message" and source.goal]:
        return _procedure(entries)
    facts = [source.memory for source in oldest_first if source.memory.type != "message"][-MAX_FACTS:]
    if not (names := shared_names(facts)):
        return None
    lines = [f"- {' '.join(fact.content.split())}" for fact in facts]
    return Composed("abstraction", "\n".join([f"About {', '.join(names)}:", *lines]), facts)


def shared_names(facts: Sequence[Memory]) -> list[str]:
    named = [{entity_key(name): name for name in names_in(fact.content)} for fact in facts]
    return [name for key, name in named[0].items() if all(key in names for names in named)] if named else []


def _procedure(entries: Sequence[Source]) -> Composed | None:
    """The sentences that at least three of the latest runs have, in the order of the latest."""
    runs: defaultdict[UUID | None, list[Memory]] = defaultdict(list)
    for entry, _ in entries:
        runs[entry.run_key].append(entry)
    steps: dict[str, _Step] = {}
    for run in reversed(list(runs.values())[-MAX_RUNS:]):
        said = [(entry, text) for entry in run for text in sentences(entry.content[: MAX_STEPS * MAX_STEP_LENGTH])]
        for place, (entry, text) in enumerate(said):
            if len(text) <= MAX_STEP_LENGTH:
                steps.setdefault(gist(text), _Step(place / len(said), text, {})).entries.setdefault(
                    entry.run_key, entry
                )
    common = sorted((step for step in steps.values() if len(step.entries) >= MIN_RUNS), key=lambda step: step.place)
    if not (common := common[:MAX_STEPS]):
        return None
    used = {entry.id: entry for step in common for entry in step.entries.values()}
    latest, goal = next(source for source in reversed(entries) if source.memory.id in used)
    # A user's goal is theirs alone, even when they shared the entries.
    is_goal_private = latest.user_id is not None and latest.visibility in ("workspace", "tenant")
    heading = "Steps that worked:" if is_goal_private else f"Steps that worked for: {' '.join((goal or '').split())}"
    lines = [f"{number}. {step.text}" for number, step in enumerate(common, start=1)]
    return Composed("procedure", "\n".join([heading, *lines]), sorted(used.values(), key=lambda entry: entry.ordinal))


class _Step(NamedTuple):
    place: float
    text: str
    entries: dict[UUID | None, Memory]
    """The entry that says it, in each run that has one."""
