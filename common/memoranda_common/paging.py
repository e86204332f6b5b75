"""Lists that page by a growing number."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypedDict, TypeVar

from google.protobuf.message import Message

from memoranda_common.fields import optional

DEFAULT_LIMIT = 50
Row = TypeVar("Row")


def _first_column(row: Any) -> int:
    return int(row[0])


class Continuation(TypedDict):
    next_cursor: str | None
    has_more: bool


class Page(NamedTuple):
    after: int
    limit: int

    @staticmethod
    def of(request: Message) -> "Page":
        return Page(int(optional(request, "cursor", 0)), optional(request, "limit", DEFAULT_LIMIT))

    @property
    def parameters(self) -> dict[str, int]:
        """For `where ordinal > %(after)s ... limit %(fetch)s`. The extra row tells whether there are more."""
        return {"after": self.after, "fetch": self.limit + 1}

    def cut(
        self, rows: Sequence[Row], ordinal: Callable[[Row], int] = _first_column
    ) -> tuple[Sequence[Row], Continuation]:
        has_more = len(rows) > self.limit
        cursor = str(ordinal(rows[self.limit - 1])) if has_more else None
        return rows[: self.limit], {"next_cursor": cursor, "has_more": has_more}
