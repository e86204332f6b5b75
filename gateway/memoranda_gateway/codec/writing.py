"""From a reply to JSON."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import msgspec
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from memoranda_common.enums import labels
from memoranda_common.fields import EPOCH
from memoranda_common.rpc.annotations import rules_of
from memoranda_gateway.codec.members import Member, members_of

Document = dict[str, Any]  # for `encode`: it may hold datetimes and raw JSON
Convert = Callable[[Any], Any]

encode = msgspec.json.Encoder().encode


@cache
def writer_of(message: Descriptor) -> Callable[[Message], Document]:
    members = members_of(message)
    unset = {member.name: _unset(member) for member in members}
    plan: dict[FieldDescriptor, tuple[str | None, Any]] = {
        member.field: (member.name, _converter(member)) for member in members if not member.parents
    }
    plan |= {f: (None, writer_of(f.message_type)) for f in message.fields if rules_of(f).inline and f.message_type}

    def write(reply: Message) -> Document:
        document = unset.copy()
        for field, value in reply.ListFields():
            name, convert = plan[field]
            if name is None:
                document.update(convert(value))
            else:
                document[name] = value if convert is None else convert(value)
        return document

    return write


def _unset(member: Member) -> Any:
    if member.nullable:
        return None
    if member.is_list:
        return ()
    return {} if member.is_map or member.kind == "json" else member.field.default_value


def _converter(member: Member) -> Convert | None:
    convert = _item_converter(member)
    if member.is_map:  # sorted, because a map's own order differs from call to call
        return lambda values: {key: convert(values[key]) if convert else values[key] for key in sorted(values)}
    if member.is_list:
        return (lambda values: list(map(convert, values))) if convert else list
    return convert


def _item_converter(member: Member) -> Convert | None:
    match member.kind:
        case "message":
            return writer_of(member.item.message_type)
        case "enum":
            return dict(labels(member.item.enum_type)).get
        case "time":
            return _time
        case "json":
            return _json
    return None


def _time(time: Timestamp) -> datetime:
    return EPOCH + timedelta(0, time.seconds, time.nanos // 1000)


def _json(text: str) -> msgspec.Raw:
    # A gRPC caller may have stored it indented, and a line break would split a line of an export.
    return msgspec.Raw(text.replace("\n", " ").replace("\r", " "))
