"""Applying the screen, and the workspace's policy on secrets, to every text of a write."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from memoranda_common import json_objects
from memoranda_common.errors import invalid
from memoranda_memory.access.policy import Policy
from memoranda_memory.memories.drafts import Draft
from memoranda_memory.screening.credentials import redact
from memoranda_memory.screening.injection import reasons_to_quarantine


class Screen:
    """Cleans the texts of one memory or run, one by one, and then gives its verdict on all of them."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._texts: list[str] = []
        self.redactions: list[str] = []

    def clean(self, field: str, text: str) -> str:
        redacted = redact(text)
        if redacted.kinds and self._policy.secret_handling == "reject":
            raise invalid(field, f"holds a credential ({redacted.kinds[0]}), which this workspace's policy refuses")
        self.redactions += [kind for kind in redacted.kinds if kind not in self.redactions]
        self._texts.append(redacted.text)
        return redacted.text

    def clean_json(self, field: str, text: str) -> str:
        value = json_objects.parse(text)
        cleaned = _map_strings(value, lambda string: self.clean(field, string))
        return text if cleaned == value else json_objects.render(cleaned)

    def quarantine_reasons(self) -> list[str]:
        return list(reasons_to_quarantine("\n".join(self._texts)))


class Screened(NamedTuple):
    draft: Draft
    redactions: list[str]
    quarantine_reasons: list[str]


def screen(draft: Draft, policy: Policy) -> Screened:
    texts = Screen(policy)
    cleaned = replace(
        draft,
        content=texts.clean("content", draft.content),
        speaker=draft.speaker and texts.clean("speaker", draft.speaker),
        tags=[texts.clean("tags", tag) for tag in draft.tags],
        metadata=texts.clean_json("metadata", draft.metadata),
        source_ref=draft.source_ref and texts.clean("sourceRef", draft.source_ref),
    )
    return Screened(cleaned, texts.redactions, texts.quarantine_reasons())


def state_for(quarantine_reasons: list[str]) -> str:
    return "quarantined" if quarantine_reasons else "active"


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): _map_strings(member, change) for key, member in value.items()}
    if isinstance(value, list):
        return [_map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
