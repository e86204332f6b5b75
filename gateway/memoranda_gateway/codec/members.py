"""The members of the JSON object that stands for a message."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from memoranda.v1.options_pb2 import FORMAT_JSON_OBJECT, FORMAT_RESOURCE_ID, FieldRules
from memoranda_common.rpc.annotations import is_map, is_timestamp, rest_name, rules_of

Kind = Literal["text", "integer", "number", "boolean", "enum", "time", "json", "message"]

_SCALARS: Mapping[int, Kind] = {
    FieldDescriptor.TYPE_STRING: "text",
    FieldDescriptor.TYPE_INT32: "integer",
    FieldDescriptor.TYPE_INT64: "integer",
    FieldDescriptor.TYPE_DOUBLE: "number",
    FieldDescriptor.TYPE_FLOAT: "number",
    FieldDescriptor.TYPE_BOOL: "boolean",
    FieldDescriptor.TYPE_ENUM: "enum",
    FieldDescriptor.TYPE_MESSAGE: "message",
}


@dataclass(frozen=True)
class Member:
    name: str
    field: FieldDescriptor
    parents: tuple[str, ...]  # the inline messages that hold the field, outermost first

    @property
    def rules(self) -> FieldRules:
        return rules_of(self.field)

    @property
    def is_map(self) -> bool:
        return is_map(self.field)

    @property
    def is_list(self) -> bool:
        return self.field.is_repeated and not self.is_map

    @property
    def item(self) -> Any:
        """The field that describes one value: a map's value, or else the field itself."""
        field: Any = self.field
        return field.message_type.fields_by_name["value"] if self.is_map else field

    @property
    def kind(self) -> Kind:
        if self.rules.format == FORMAT_JSON_OBJECT:
            return "json"
        return "time" if is_timestamp(self.item) else _SCALARS[self.item.type]

    @property
    def bits(self) -> int:
        return 32 if self.item.type == FieldDescriptor.TYPE_INT32 else 64

    @property
    def required(self) -> bool:
        """Whether a request must give it."""
        return self.rules.required or self.rules.format == FORMAT_RESOURCE_ID

    @property
    def nullable(self) -> bool:
        """Whether a reply shows it as null when it is unset."""
        return not self.field.is_repeated and (self.field.has_presence or self.kind == "enum")


@cache
def members_of(message: Descriptor) -> tuple[Member, ...]:
    members: list[Member] = []
    for field in message.fields:
        if rules_of(field).inline and field.message_type:
            members += [Member(m.name, m.field, (field.name, *m.parents)) for m in members_of(field.message_type)]
        else:
            members.append(Member(rest_name(field), field, ()))
    return tuple(members)
