"""What a call sends, and when it may be sent again. Nothing here does I/O."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any, Literal
from urllib.parse import quote
from uuid import uuid4

import msgspec

from memoranda_sdk.errors import InvalidArgument, MemorandaError, RateLimited, Unavailable

DeleteResult = Literal["deleted", "pending", "blocked", "not_found", "forbidden"]
SCOPE = ("workspace_id", "application_id", "agent_id", "user_id")
MAX_WAIT_SECONDS = 30
_LISTS_OF_FIELDS = ("items", "cases")


@dataclass(frozen=True, slots=True)
class Call:
    verb: str
    path: str
    fields: Mapping[str, Any]
    inherits: tuple[str, ...] = ()  # the fields that the client's scope fills in
    idempotency_key: str | None = None

    def arguments(self, scope: Mapping[str, str | None]) -> dict[str, Any]:
        """For httpx's `build_request`."""
        inherited = {name: scope[name] for name in self.inherits if self.fields.get(name) is None}
        headers = {"Idempotency-Key": self.idempotency_key} if self.idempotency_key else {}
        fields = _rest_form({**self.fields, **inherited})
        if self.verb in ("GET", "DELETE"):
            return {"headers": headers, "params": {name: _query_form(value) for name, value in fields.items()}}
        try:
            body = msgspec.json.encode(fields)
        except (TypeError, ValueError) as error:
            raise InvalidArgument("invalid_argument", f"the request cannot be written as JSON: {error}") from error
        return {"headers": headers | {"Content-Type": "application/json"}, "content": body}

    def wait_before_retry(self, error: MemorandaError, attempt: int) -> float | None:
        """Seconds to wait, or None if the call must not be sent again."""
        refused_unseen = isinstance(error, RateLimited) or error.code == "unreachable"
        transient = isinstance(error, Unavailable) or error.code == "request_in_flight"
        # A PUT has no idempotency key: sent twice, it could overwrite a later write or conflict with itself.
        if not (refused_unseen or (transient and self.verb != "PUT")):
            return None
        wait = max(error.retry_after or 0, min(8.0, 0.25 * 2.0**attempt)) * random.uniform(1, 1.25)
        return wait if wait <= MAX_WAIT_SECONDS else None


def new_key() -> str:
    return uuid4().hex


def path(template: str, *values: str) -> str:
    if not all(values):
        raise InvalidArgument("invalid_argument", "an id must not be empty")
    # Dots are escaped too, or an id of `..` would be read as a step up.
    return template.format(*(quote(str(value), safe="").replace(".", "%2E") for value in values))


def _rest_form(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {
        _camel(name): [_rest_form(item) for item in value] if name in _LISTS_OF_FIELDS else value
        for name, value in fields.items()
        if value is not None
    }


def _query_form(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else value


@cache
def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)
