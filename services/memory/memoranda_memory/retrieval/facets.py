"""The labels and numbers by which a memory is filtered."""

import json
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from memoranda_common.fields import EPOCH
from memoranda_memory.entities.names import entity_key, names_in
from memoranda_memory.index.documents import NEVER
from memoranda_memory.memories.record import Memory

_MICROSECOND = timedelta(microseconds=1)


def microseconds(time: datetime) -> int:
    return (time - EPOCH) // _MICROSECOND


def numbers_of(memory: Memory) -> dict[str, float]:
    valid_to = microseconds(memory.valid_to) if memory.valid_to else NEVER
    expires = microseconds(memory.expires_at) if memory.expires_at else NEVER
    return {
        "time": microseconds(memory.occurred_at or memory.created_at),
        "valid_from": microseconds(memory.valid_from),
        "valid_to": valid_to,
        "expires": expires,
        "current_until": 0 if memory.superseded_at else min(valid_to, expires),
    }


def labels_of(memory: Memory) -> list[str]:
    return [type_label(memory.type), *labels(memory.tags, memory.metadata, memory.run_id, names_in(memory.content))]


def type_label(memory_type: str) -> str:
    return f"type:{memory_type}"


def labels(tags: Iterable[str], metadata: str | None, run_id: str | None, entities: Iterable[str]) -> list[str]:
    """The same for a memory and for a filter, which matches if the memory has every label that it has."""
    members = json.loads(metadata, parse_float=_number).items() if metadata else ()
    return [
        *(f"tag:{tag}" for tag in tags),
        *(f"metadata:{json.dumps(member, sort_keys=True)}" for member in members),
        *([f"run:{run_id}"] if run_id else []),
        *(f"entity:{entity_key(entity)}" for entity in entities),
    ]


def entry_label(run: int, position: int) -> str:
    return f"entry:{run}:{position}"


def speaker_label(term: str) -> str:
    return f"speaker:{term}"


def _number(text: str) -> Any:
    """7.0 equals 7."""
    number = float(text)
    return int(number) if number.is_integer() else number
