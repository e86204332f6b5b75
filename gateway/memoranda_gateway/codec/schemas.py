"""JSON Schemas of what the codec reads and writes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from google.protobuf.descriptor import Descriptor, EnumDescriptor

from memoranda.v1 import options_pb2 as options
from memoranda_common.enums import labels
from memoranda_gateway.codec.comments import comment_on
from memoranda_gateway.codec.members import Member, members_of

Schema = dict[str, Any]
NULL = {"type": "null"}


def _in_place(source: Descriptor | EnumDescriptor, schema: Schema) -> Schema:
    return schema


@dataclass(frozen=True)
class Schemas:
    """Describes requests or replies. `place` may file a message's or an enum's schema and return a reference to it."""

    of_requests: bool
    place: Callable[[Descriptor | EnumDescriptor, Schema], Schema] = _in_place

    def message(self, message: Descriptor) -> Schema:
        return self.place(message, described(self.object(members_of(message)), comment_on(message.full_name)))

    def object(self, members: Iterable[Member]) -> Schema:
        properties, required = {}, []
        for member in members:
            is_required = member.required or not self.of_requests
            may_be_null = not is_required if self.of_requests else member.nullable and not member.rules.always_set
            schema = self.value(member)
            properties[member.name] = described(or_null(schema) if may_be_null else schema, self.description(member))
            required += [member.name] * is_required
        schema = {"type": "object", "properties": properties} | ({"required": required} if required else {})
        return schema | {"additionalProperties": False} if self.of_requests else schema

    def value(self, member: Member) -> Schema:
        item = self._item(member)
        if member.is_map:
            return {"type": "object", "additionalProperties": item}
        if member.is_list:
            limits = _given(minItems=int(member.rules.required), maxItems=member.rules.max_items)
            return {"type": "array", "items": item} | (limits if self.of_requests else {})
        return item

    def description(self, member: Member) -> str:
        """The field's comment, and the limits that JSON Schema has no keyword for."""
        rules, sentences = member.rules, [comment_on(member.field.full_name)]
        if self.of_requests and rules.max_bytes:
            sentences.append(f"At most {rules.max_bytes // 1024} KiB in UTF-8.")
        if self.of_requests and rules.max_depth:
            sentences.append(f"At most {rules.max_depth} levels deep.")
        return " ".join(sentences).strip()

    def _item(self, member: Member) -> Schema:
        rules = member.rules
        bounds = {"minimum": rules.minimum, "maximum": rules.maximum} if rules.HasField("maximum") else {}
        match member.kind:
            case "message":
                return self.message(member.item.message_type)
            case "enum":
                return self.place(member.item.enum_type, _enum(member.item.enum_type))
            case "integer":
                return {"type": "integer", "format": f"int{member.bits}"} | {k: int(v) for k, v in bounds.items()}
            case "number":
                return {"type": "number"} | bounds
            case "boolean":
                return {"type": "boolean"}
            case "time":
                return {"type": "string", "format": "date-time"}
            case "json":
                return {"type": "object", "additionalProperties": True}
            case "text":
                return {"type": "string"} | (_text_limits(rules) if self.of_requests else {})


def described(schema: Schema, description: str) -> Schema:
    return schema | _given(description=description)


def or_null(schema: Schema) -> Schema:
    if "$ref" in schema or "enum" in schema:
        return {"anyOf": [schema, NULL]}
    return schema | {"type": [schema["type"], "null"]}


def _enum(enum: EnumDescriptor) -> Schema:
    names = labels(enum)
    comments = {name: comment_on(f"{enum.full_name}.{enum.values_by_number[n].name}") for n, name in names.items()}
    meanings = [f"`{name}`: {comment}" for name, comment in comments.items() if comment]
    return described({"type": "string", "enum": list(comments)}, " ".join([comment_on(enum.full_name), *meanings]))


def _text_limits(rules: options.FieldRules) -> Schema:
    if rules.format in (options.FORMAT_UUID, options.FORMAT_RESOURCE_ID):
        return {"format": "uuid"}
    return _given(minLength=int(rules.required or rules.not_empty), maxLength=rules.max_chars or rules.max_bytes)


def _given(**keywords: Any) -> Schema:
    return {name: value for name, value in keywords.items() if value}
