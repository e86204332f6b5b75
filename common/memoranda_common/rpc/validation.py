"""Enforcing the limits that the protos state. A refusal names the field as REST does."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from memoranda.v1 import options_pb2 as options
from memoranda_common import json_objects
from memoranda_common.enums import labels
from memoranda_common.errors import ApiError, invalid
from memoranda_common.rpc.annotations import is_map, is_timestamp, rest_name, rules_of

UUID_FORM = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_CURSOR_FORM = re.compile(r"[0-9]{1,18}")
_YEARS_1_TO_9999 = range(-62_135_596_800, 253_402_300_800)

Check = Callable[[Any, str], None]


class _Plan(NamedTuple):
    checks: Mapping[FieldDescriptor, tuple[str, Check]]
    required: tuple[FieldDescriptor, ...]  # those that a message with nothing set would fail


def validate(message: Message, path: str = "") -> None:
    plan = _plan(message.DESCRIPTOR)
    prefix = f"{path}." if path else ""
    given = dict(message.ListFields())
    for field in plan.required:
        given.setdefault(field, getattr(message, field.name))
    for field, value in given.items():
        name, check = plan.checks[field]
        check(value, prefix + name if name else path)


@cache
def _plan(message: Descriptor) -> _Plan:
    fields = message.fields
    return _Plan(
        {field: ("" if rules_of(field).inline else rest_name(field), _field_check(field)) for field in fields},
        tuple(f for f in fields if rules_of(f).required or rules_of(f).format == options.FORMAT_RESOURCE_ID),
    )


def _field_check(field: FieldDescriptor) -> Check:
    if is_map(field):
        return _accept
    rules, check = rules_of(field), _value_check(field)

    def check_list(values: Any, name: str) -> None:
        if rules.required and not values:
            raise invalid(name, "must not be empty")
        if rules.max_items and len(values) > rules.max_items:
            raise invalid(name, f"has {len(values)} items; the limit is {rules.max_items}")
        for index, value in enumerate(values):
            check(value, f"{name}[{index}]")

    return check_list if field.is_repeated else check


def _value_check(field: FieldDescriptor) -> Check:
    rules = rules_of(field)
    if is_timestamp(field):
        return _check_time
    if field.message_type is not None:
        return validate
    if field.enum_type is not None:
        return _enum_check(labels(field.enum_type))
    if field.type == FieldDescriptor.TYPE_STRING:
        return _text_check(rules)
    return _range_check(rules.minimum, rules.maximum) if rules.HasField("maximum") else _accept


def _accept(value: Any, name: str) -> None:
    """The type itself is the only limit."""


def _check_time(time: Timestamp, name: str) -> None:
    if time.seconds not in _YEARS_1_TO_9999 or not 0 <= time.nanos < 10**9:
        raise invalid(name, "must be a time between the years 1 and 9999")


def _enum_check(known: Mapping[int, str]) -> Check:
    def check(value: int, name: str) -> None:
        if value not in known:
            raise invalid(name, f"must be one of {', '.join(known.values())}")

    return check


def _range_check(minimum: float, maximum: float) -> Check:
    def check(value: float, name: str) -> None:
        if not minimum <= value <= maximum:
            raise invalid(name, f"must be from {minimum:.0f} to {maximum:.0f}")

    return check


def _text_check(rules: options.FieldRules) -> Check:
    required, not_empty, form = rules.required, rules.not_empty, rules.format
    max_chars, max_bytes, max_depth = rules.max_chars, rules.max_bytes, rules.max_depth

    def check(text: str, name: str) -> None:
        if form == options.FORMAT_RESOURCE_ID and not UUID_FORM.fullmatch(text):
            raise ApiError("not_found", f"nothing has this {name}: it is not a UUID")
        if required and (not text or text.isspace()):
            raise invalid(name, "is required and must not be blank")
        if not_empty and not text:
            raise invalid(name, "must not be empty; leave it out or send null instead")
        if max_chars and len(text) > max_chars:
            raise invalid(name, f"is longer than {max_chars} characters")
        if max_bytes and len(text.encode()) > max_bytes:
            raise invalid(name, f"is larger than {max_bytes // 1024} KiB")
        if "\0" in text:
            raise invalid(name, "must not contain a NUL character")
        if form == options.FORMAT_UUID and not UUID_FORM.fullmatch(text):
            raise invalid(name, "must be a UUID")
        if form == options.FORMAT_CURSOR and not _CURSOR_FORM.fullmatch(text):
            raise invalid(name, "must be the nextCursor of an earlier page")
        if form == options.FORMAT_JSON_OBJECT:
            json_objects.check(text, name, max_depth or json_objects.MAX_DEPTH)

    return check
