"""The rows of JSON Lines, or of a JSON document, each with its line."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from memoranda_cli.files.rows import BadRow, Row, blaming, plain, shown
from memoranda_common import json_objects

_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


def json_rows(lines: Iterator[str], list_names: Collection[str]) -> Iterator[Row]:
    """A value is a row, a list of rows, or an object that has such a list under one of `list_names`."""
    is_first = True
    for number, line in enumerate(lines, 1):
        if not (line := line.removeprefix("\ufeff")).strip():  # joined files have a byte-order mark each
            continue
        if is_first and not _is_whole(line):
            line = "".join(chain([line], lines))
        is_first = False
        yield from _rows_of(line.rstrip(), number, list_names)


def _is_whole(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _rows_of(text: str, line: int, list_names: Collection[str]) -> Iterator[Row]:
    with blaming(f"line {line}"):
        try:
            value = json_objects.parse(text)
        except json.JSONDecodeError as error:
            where = f"line {line + error.lineno - 1}, column {error.colno}"
            raise BadRow(where, f"this is not valid JSON: {error.msg.removesuffix(' at')}") from None
    start, envelope = len(text) - len(text.lstrip()), {}
    if isinstance(value, dict):
        name = next((name for name in value if plain(name) in list_names and _holds_rows(value[name])), None)
        if name is None:
            yield Row(f"line {line}", value)
            return
        start = list(_starts_of_parts(text, start))[2 * list(value).index(name) + 1]
        envelope, value = value, value.pop(name)
    if not isinstance(value, list):
        raise BadRow(f"line {line}", f"{shown(value)} is not a JSON object")
    counted_to = 0
    for number, (item, offset) in enumerate(zip(value, _starts_of_parts(text, start), strict=True), 1):
        line, counted_to = line + text.count("\n", counted_to, offset), offset
        if not isinstance(item, dict):
            raise BadRow(f"line {line}, item {number}", f"{shown(item)} is not a JSON object")
        yield Row(f"line {line}, item {number}", item, envelope)


def _holds_rows(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value[:1])


def _starts_of_parts(text: str, opening: int) -> Iterator[int]:
    """Where each item of a valid list starts, or each key and each value of a valid object."""
    offset = opening + 1
    while (gap := _BETWEEN_VALUES.match(text, offset)) and text[gap.end()] not in "]}":
        yield gap.end()
        offset = _DECODER.raw_decode(text, gap.end())[1]
