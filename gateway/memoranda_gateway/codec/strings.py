"""Values that arrive as strings: all of a query's, and often a model's tool arguments."""

from typing import Any
from urllib.parse import parse_qsl

from memoranda_common import json_objects
from memoranda_common.errors import invalid
from memoranda_gateway.codec.members import Member
from memoranda_gateway.codec.reading import Fields, Reader

MAX_PARAMETERS = 200


def from_string(member: Member, text: str) -> Any:
    """The JSON value that `text` spells. What spells none stays a string, which the reader then refuses by name."""
    if member.kind in ("text", "enum", "time"):
        return text
    return spelt_value(text.lower() if member.kind == "boolean" else text)


def spelt_value(text: str) -> Any:
    try:
        value = json_objects.parse(text)
    except (ValueError, RecursionError):
        return text
    return text if value is None else value


def read_query(reader: Reader, query: bytes, fields: Fields) -> Fields:
    # Bytes that are not UTF-8 become surrogates, so that the reader can name the parameter that holds them.
    text = query.decode(errors="surrogateescape")
    try:
        pairs = parse_qsl(text, keep_blank_values=True, errors="surrogateescape", max_num_fields=MAX_PARAMETERS)
    except ValueError:
        raise invalid("the query", f"has more than {MAX_PARAMETERS} parameters") from None
    values: dict[str, Any] = {}
    for name, value in pairs:
        if (member := reader.members.get(name)) is None:
            values[name] = value
        elif member.is_list:
            values.setdefault(name, []).append(from_string(member, value))
        elif name in values:
            raise invalid(name, "is given more than once")
        else:
            values[name] = from_string(member, value)
    return reader.read(values, fields)
