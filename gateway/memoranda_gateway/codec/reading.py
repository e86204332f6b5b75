"""From JSON values to the fields of a request. Only types are checked here; the services enforce the limits."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor

from memoranda_common import json_objects
from memoranda_common.enums import numbers
from memoranda_common.errors import ApiError, invalid
from memoranda_common.fields import timestamp
from memoranda_gateway.codec.members import Member, members_of

Fields = dict[str, Any]  # keyword arguments for a message class
Convert = Callable[[Any, str], Any]  # takes a value and its path

_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_LEAP_SECOND = re.compile(r"(?<=[T ]\d\d:\d\d:)60(\.\d+)?")
_DAY_SECONDS = 86_400
_LONGEST_NAME = 64


def parse(data: bytes, what: str = "the body") -> Any:
    try:
        return json_objects.parse(data.decode("utf-8-sig"))
    except RecursionError:
        raise invalid(what, "is nested too deeply") from None
    except UnicodeDecodeError as error:
        raise invalid(what, f"is not valid UTF-8 at byte {error.start}") from None
    except ValueError as error:
        raise invalid(what, f"is not valid JSON: {error}") from None


class Reader:
    """Reads the members that one place, such as a body or a query, may hold."""

    def __init__(self, members: Iterable[Member], noun: str = "field") -> None:
        self.members = {member.name: member for member in members}
        self._noun = noun
        self._plan = {name: (m.parents, m.field.name, _converter(m)) for name, m in self.members.items()}

    def read(self, values: Mapping[str, Any], fields: Fields, prefix: str = "") -> Fields:
        for name, value in values.items():
            if (step := self._plan.get(name)) is None:
                raise self._unknown(name, prefix)
            if value is not None:
                parents, field, convert = step
                holder = fields
                for parent in parents:
                    holder = holder.setdefault(parent, {})
                holder[field] = convert(value, prefix + name)
        return fields

    def _unknown(self, name: str, prefix: str) -> ApiError:
        shown = name[:_LONGEST_NAME].encode(errors="backslashreplace").decode()
        similar = difflib.get_close_matches(shown, self.members, n=1, cutoff=0.7)
        hint = f"; did you mean {similar[0]}?" if similar else ""
        return invalid(prefix + (shown or '""'), f"is not a known {self._noun}{hint}")


@cache
def _reader_of(message: Descriptor) -> Reader:
    return Reader(members_of(message))


def _converter(member: Member) -> Convert:
    convert, most = _item_converter(member), member.rules.max_items

    def convert_list(values: Any, path: str) -> list[Any]:
        if type(values) is not list:
            raise invalid(path, "must be a list")
        if most and len(values) > most:  # converting a million items first would stall every other caller
            raise invalid(path, f"has {len(values)} items; the limit is {most}")
        return [convert(value, f"{path}[{index}]") for index, value in enumerate(values)]

    def convert_map(values: Any, path: str) -> dict[str, Any]:
        return {_text(key, path): convert(value, path) for key, value in _object(values, path).items()}

    return convert_map if member.is_map else convert_list if member.is_list else convert


def _item_converter(member: Member) -> Convert:
    match member.kind:
        case "message":
            message = member.item.message_type
            return lambda value, path: _reader_of(message).read(_object(value, path), {}, f"{path}.")
        case "enum":
            return _enum(numbers(member.item.enum_type))
        case "integer":
            return _integer(member.bits)
        case kind:
            return {"text": _text, "number": _number, "boolean": _boolean, "time": _time, "json": _json}[kind]


def _text(value: Any, path: str) -> str:
    if type(value) is not str:
        raise invalid(path, "must be a string")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise invalid(path, "must be valid Unicode, without half a surrogate pair") from None
    return value


def _object(value: Any, path: str) -> dict[str, Any]:
    if type(value) is not dict:
        raise invalid(path, "must be a JSON object")
    return value


def _json(value: Any, path: str) -> str:
    try:
        return _text(json_objects.render(_object(value, path)), path)
    except RecursionError:
        raise invalid(path, "is nested too deeply") from None


def _boolean(value: Any, path: str) -> bool:
    if type(value) is not bool:
        raise invalid(path, "must be true or false")
    return value


def _number(value: Any, path: str) -> float:
    if type(value) not in (int, float):
        raise invalid(path, "must be a number")
    try:
        return float(value)
    except OverflowError:
        raise invalid(path, "is out of range") from None


def _integer(bits: int) -> Convert:
    bound = 2 ** (bits - 1)

    def convert(value: Any, path: str) -> int:
        if not (type(value) is int or (type(value) is float and value.is_integer())):
            raise invalid(path, "must be an integer")
        if not -bound <= value < bound:
            raise invalid(path, "is out of range")
        return int(value)

    return convert


def _enum(known: Mapping[str, int]) -> Convert:
    def convert(value: Any, path: str) -> int:
        if type(value) is not str or (number := known.get(value.lower())) is None:
            raise invalid(path, f"must be one of {', '.join(known)}")
        return number

    return convert


def _time(value: Any, path: str) -> Any:
    if type(value) is not str or not _TIME.fullmatch(value := value.upper()):
        raise invalid(path, "must be an RFC 3339 time or date, such as 2026-03-01T09:30:00Z (in a URL, + is %2B)")
    value, is_leap = _LEAP_SECOND.subn("59.999999", value)  # neither Python nor Postgres has a 60th second
    with suppress(ValueError):
        time = datetime.fromisoformat(value)
        time = time if time.tzinfo else time.replace(tzinfo=UTC)
        if not is_leap or round(time.timestamp()) % _DAY_SECONDS == 0:  # one comes only as a day ends in UTC
            return timestamp(time)
    raise invalid(path, "is not a time that exists")
