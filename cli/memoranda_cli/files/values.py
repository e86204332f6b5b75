"""Values as people and spreadsheets spell them, turned into the API's spelling. Nothing ambiguous is guessed."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from dateutil import parser

from memoranda.v1.options_pb2 import FORMAT_UUID
from memoranda_common import json_objects
from memoranda_gateway.codec.members import Member

_BOOLEANS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d\d")
_UNIX_TIME = re.compile(r"\d{9,10}(\.\d+)?|(?P<milliseconds>\d{12,13})")
# A part that the text lacks comes from these, and shows by differing.
_FILLERS = datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC)
_WRITE_ISO = "Write it as 2026-03-01 or 2026-03-01T09:30:00Z"


def respelled(value: Any, member: Member, date_order: str | None) -> Any:
    """Raises a ValueError that continues a sentence about the value."""
    if member.is_list:
        items = _items(value, member) if isinstance(value, str) else value
        return [_single(item, member, date_order) for item in items] if isinstance(items, list) else items
    return _single(value, member, date_order)


def _items(text: str, member: Member) -> Any:
    if text.startswith("["):
        return _json(text, '["a", "b"]')
    separators = r"[,;|\s]" if member.rules.format == FORMAT_UUID else r"[,;|\n]"
    return [item for part in re.split(separators, text) if (item := part.strip())]


def _single(value: Any, member: Member, date_order: str | None) -> Any:
    if type(value) is int or (type(value) is float and member.kind == "time"):
        value = str(value)
    if not isinstance(value, str):
        return value
    match member.kind:
        case "time":
            return _time(value.strip(), date_order)
        case "number" | "integer":
            return _number(value)
        case "boolean":
            if (truth := _BOOLEANS.get(value.strip().lower())) is None:
                raise ValueError("is neither true nor false")
            return truth
        case "enum":
            return value.strip().lower()
        case "json" | "message":
            return _json(value, '{"team": "billing"}')
    if member.name.endswith("Id") and _ROUNDED_ID.fullmatch(value):
        raise ValueError("was rounded by a spreadsheet, so different ids may have become one. Save the column as text")
    return value


def _json(text: str, example: str) -> Any:
    try:
        return json_objects.parse(text)
    except ValueError:
        raise ValueError(f"is not JSON, such as {example}") from None


def _number(text: str) -> float:
    """No field reaches a thousand, so a comma is a decimal comma."""
    if not (found := re.fullmatch(r"\s*([+-]?\d*[.,]?\d+(?:[eE][+-]?\d+)?)\s*(%?)\s*", text)):
        raise ValueError("is not a number, such as 0.8")
    number = float(found[1].replace(",", "."))
    return round(number / 100, 12) if found[2] else number


def _time(text: str, date_order: str | None) -> str:
    try:
        time = _instant(text, date_order)
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat()
    except (parser.ParserError, OverflowError):
        raise ValueError(f"is not a date that exists. {_WRITE_ISO}") from None


def _instant(text: str, date_order: str | None) -> datetime:
    if unix := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1000 if unix["milliseconds"] else 1), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if re.fullmatch(r"\d*[.,]?\d*", text):
        raise ValueError(f"is a number, not a date. {_WRITE_ISO}")
    text = re.sub(r"(GMT|UTC)(?=[+-]\d)", "", text)  # dateutil reads GMT+2 as two hours behind
    if re.match(r"\d{4}\D", text):
        orders = ["ymd"]
    elif date_order:
        orders = [date_order]
    else:
        orders = ["dmy"] if re.match(r"\d+\.\s?\d+\.\s?\d{4}", text) else ["dmy", "mdy", "ymd"]
    readings = {_read(text, order, _FILLERS[0]) for order in orders}
    if _read(text, orders[0], _FILLERS[1]) not in readings:
        raise ValueError(f"lacks a day, a month or a year. {_WRITE_ISO}")
    if len(readings) > 1:
        days = " or ".join(sorted(str(reading.date()) for reading in readings))
        raise ValueError(f"could be {days}. Pass --date-order dmy, mdy or ymd")
    return readings.pop()


def _read(text: str, order: str, filler: datetime) -> datetime:
    return parser.parse(text, default=filler, dayfirst=order == "dmy", yearfirst=order == "ymd", tzinfos=_offset)


def _offset(zone: str | None, seconds: int | None) -> int:
    if zone and seconds is None:
        raise ValueError("names its time zone by an abbreviation, which several share. Write an offset, such as +01:00")
    return seconds or 0
