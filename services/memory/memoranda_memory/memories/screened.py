"""Applying the screen, and the workspace's policy on secrets, to every text of a write."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from memoranda_common import json_objects
from memoranda_common.errors import invalid
from memoranda_memory.access.policy import Policy
from memoranda_memory.memories.drafts import Draft
from memoranda_memory.memories.pacing import paced
from memoranda_memory.screening.credentials import redact
from memoranda_memory.screening.injection import reasons_to_quarantine

_NAME_CHARS = 32  # how much of the end of a metadata key is read with its value
_SAMPLE = "Spaced l e t t e r s a r e read with a vocabulary of their own."


class Screen:
    """Cleans the texts of one memory or run, one by one, and then gives its verdict on all of them."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._texts: list[str] = []
        self.redactions: list[str] = []

    def clean(self, field: str, text: str) -> str:
        self._texts.append(cleaned := self._redact(field, text))
        return cleaned

    def clean_json(self, field: str, text: str) -> str:
        value = json_objects.parse(text)
        cleaned = self._clean_value(field, value)
        return text if cleaned == value else json_objects.render(cleaned)

    def quarantine_reasons(self) -> list[str]:
        return list(reasons_to_quarantine("\n".join(self._texts)))

    def _clean_value(self, field: str, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            members: dict[str, Any] = {}
            for key, member in value.items():
                key = self.clean(field, key)
                while key in members:  # redaction can make two keys equal, and neither value may be lost
                    key = f"{key} {len(members) + 1}"
                members[key] = self._clean_value(field, member, key)
            return members
        if isinstance(value, list):
            return [self._clean_value(field, item, name) for item in value]
        if not isinstance(value, str):
            return value
        # Some credentials are known only by their name, as in {"Authorization": "Bearer …"}.
        label = f"{name[-_NAME_CHARS:]}: "
        labelled = self._redact(field, label + value)
        return self.clean(field, labelled[len(label) :] if labelled.startswith(label) else value)

    def _redact(self, field: str, text: str) -> str:
        redacted = redact(text)
        if redacted.kinds and self._policy.secret_handling == "reject":
            raise invalid(field, f"holds a credential ({redacted.kinds[0]}), which this workspace's policy refuses")
        self.redactions += [kind for kind in redacted.kinds if kind not in self.redactions]
        return redacted.text


class Screened(NamedTuple):
    draft: Draft
    redactions: list[str]
    quarantine_reasons: list[str]


def screen(draft: Draft, policy: Policy) -> Screened:
    texts = Screen(policy)
    cleaned = replace(
        draft,
        content=texts.clean(f"{draft.path}content", draft.content),
        speaker=draft.speaker and texts.clean(f"{draft.path}speaker", draft.speaker),
        tags=[texts.clean(f"{draft.path}tags", tag) for tag in draft.tags],
        metadata=texts.clean_json(f"{draft.path}metadata", draft.metadata),
        source_ref=draft.source_ref and texts.clean(f"{draft.path}sourceRef", draft.source_ref),
    )
    return Screened(cleaned, texts.redactions, texts.quarantine_reasons())


async def screen_all(drafts: Sequence[Draft], policy: Policy) -> list[Screened]:
    return await paced(partial(screen, policy=policy), drafts, _chars)


async def screen_content(content: str, policy: Policy) -> tuple[str, list[str], list[str]]:
    """The cleaned content, its redactions and its reasons for quarantine."""

    def verdict(text: str) -> tuple[str, list[str], list[str]]:
        texts = Screen(policy)
        return texts.clean("content", text), texts.redactions, texts.quarantine_reasons()

    return (await paced(verdict, [content], len))[0]


@asynccontextmanager
async def warmed_up() -> AsyncIterator[None]:
    """The screen builds its vocabulary on first use, which must not be a caller's write."""
    await asyncio.to_thread(reasons_to_quarantine, _SAMPLE)
    yield


def state_for(quarantine_reasons: list[str]) -> str:
    return "quarantined" if quarantine_reasons else "active"


def _chars(draft: Draft) -> int:
    return sum(map(len, (draft.content, draft.metadata, draft.speaker or "", draft.source_ref or "", *draft.tags)))
