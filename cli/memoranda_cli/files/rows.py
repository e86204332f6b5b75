"""What a file's rows are, whatever its format."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from memoranda_cli.client.failures import Exit, Failure
from memoranda_common.errors import ApiError


class Row(NamedTuple):
    where: str
    values: dict[str, Any]
    # What stands beside the list that holds the row, in a JSON document.
    envelope: Mapping[str, Any] = {}
    # Every value is text, and an empty cell is None.
    is_tabular: bool = False


class BadRow(Failure):
    def __init__(self, where: str, problem: str) -> None:
        super().__init__(f"{where}: {problem.removesuffix('.')}.", Exit.BAD_INPUT)


@contextmanager
def blaming(where: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise BadRow(where, str(error)) from None
    except ApiError as error:
        raise BadRow(where, error.detail) from None
    except RecursionError:
        raise BadRow(where, "it is nested too deeply") from None


def plain(name: str) -> str:
    """`User ID`, `user_id` and `userId` are one name."""
    return re.sub(r"[\s_.\-\ufeff]", "", name).casefold() or name


def shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:59]}…"
