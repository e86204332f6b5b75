"""Enum values as users and the database spell them: `MEMORY_TYPE_FACT` is `fact`."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Protocol

from google.protobuf.descriptor import EnumDescriptor


class ProtoEnum(Protocol):
    @property
    def DESCRIPTOR(self) -> Any: ...


@cache
def labels(enum: EnumDescriptor) -> Mapping[int, str]:
    """Each value's label. The zero value means unset and has none."""
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return {value.number: value.name.removeprefix(prefix).lower() for value in enum.values if value.number}


@cache
def numbers(enum: EnumDescriptor) -> Mapping[str, int]:
    return {name: value for value, name in labels(enum).items()}


def label(enum: ProtoEnum, value: int, default: str = "") -> str:
    return labels(enum.DESCRIPTOR).get(value, default)


def number(enum: ProtoEnum, name: str | None) -> Any:
    """The value for a label. Typed loosely, because each generated enum has an int type of its own."""
    return numbers(enum.DESCRIPTOR)[name] if name else 0
