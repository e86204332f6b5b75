"""Reads LoCoMo (Maharana et al., ACL 2024): https://github.com/snap-research/locomo, `data/locomo10.json`."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

UNANSWERABLE = 5


class Item(NamedTuple):
    fields: dict[str, str]
    """The memory, as the REST API takes it."""
    sources: frozenset[str]
    """The labels that it stands for: its own turn, or the turns that a fact was drawn from."""


class Question(NamedTuple):
    text: str
    evidence: frozenset[str]
    category: int = 0

    def recall(self, found: Iterable[Item]) -> float:
        return len(self.evidence.intersection(source for item in found for source in item.sources)) / len(self.evidence)


class Conversation(NamedTuple):
    name: str
    turns: list[Item]
    observations: list[Item]
    """The same history as short facts, with no run, speaker or time."""
    questions: list[Question]


def load(path: Path) -> list[Conversation]:
    return [_conversation(sample) for sample in json.loads(path.read_text(encoding="utf-8"))]


def answerable(questions: Iterable[Question], items: Sequence[Item]) -> list[Question]:
    """The questions with evidence among these items, and only that evidence."""
    present = {source for item in items for source in item.sources}
    return [question._replace(evidence=evidence) for question in questions if (evidence := question.evidence & present)]


def _conversation(sample: Any) -> Conversation:
    sessions = sample["conversation"]
    turns = [
        _turn(turn, session, sessions[f"{session}_date_time"])
        for session in sessions
        if re.fullmatch(r"session_\d+", session)
        for turn in sessions[session]
    ]
    observations = [
        Item({"content": fact}, _turn_ids(sources))
        for by_speaker in sample.get("observation", {}).values()
        for facts in by_speaker.values()
        for fact, *sources in facts
    ]
    questions = (
        Question(qa["question"], _turn_ids(qa["evidence"]), qa["category"])
        for qa in sample["qa"]
        if qa["category"] != UNANSWERABLE
    )
    return Conversation(sample["sample_id"], turns, observations, answerable(questions, turns))


def _turn(turn: Any, session: str, date: str) -> Item:
    photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    fields = {
        "type": "message",
        "content": turn["text"] + photo,
        "speaker": turn["speaker"],
        "runId": session,
        "occurredAt": datetime.strptime(date, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC).isoformat(),
    }
    return Item(fields, frozenset([turn["dia_id"]]))


def _turn_ids(labels: Any) -> frozenset[str]:
    """A label may hold several ids, or be a list."""
    return frozenset(re.findall(r"D\d+:\d+", str(labels)))
