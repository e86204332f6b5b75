"""Settings, read from `MEMORANDA_*` variables. Each part declares its own as a Struct."""

import os
from typing import TypeVar

import msgspec

Settings = TypeVar("Settings", bound=msgspec.Struct)


def variable(field: str) -> str:
    return f"MEMORANDA_{field.upper()}"


def load(kind: type[Settings]) -> Settings:
    """Fill `kind` from the environment, or exit with a message that names the variable. An empty one is unset."""
    values = {}
    for field in msgspec.structs.fields(kind):
        name = variable(field.name)
        if text := os.environ.get(name):
            try:
                values[field.name] = msgspec.convert(text, field.type, strict=False)
            except msgspec.ValidationError as error:
                raise SystemExit(f"{name} is not valid: {error}") from None
        elif field.required:
            raise SystemExit(f"{name} must be set")
    return kind(**values)


class Listener(msgspec.Struct, frozen=True):
    listen: str = "127.0.0.1:50051"


class Internal(msgspec.Struct, frozen=True):
    internal_secret: str


class MainDatabase(msgspec.Struct, frozen=True):
    database_url: str
