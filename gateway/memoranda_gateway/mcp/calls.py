"""From a tool call to its RPC, and back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from memoranda.v1.resources_pb2 import Scope
from memoranda_common import json_objects
from memoranda_common.errors import invalid
from memoranda_gateway.codec.members import Member, members_of
from memoranda_gateway.codec.reading import Fields, Reader
from memoranda_gateway.codec.schemas import Schema, Schemas
from memoranda_gateway.codec.strings import from_string, read_query, spelt_value
from memoranda_gateway.codec.writing import encode
from memoranda_gateway.incoming import Headers, authorization, traceparent
from memoranda_gateway.mcp.tools import TOOLS, Tool
from memoranda_gateway.rest.routes import route_of
from memoranda_gateway.services import Metadata

WITHOUT_CURATE = ("memoranda-without-curate", "1")
_SCOPE = Reader(members_of(Scope.DESCRIPTOR), "query parameter")


@dataclass(frozen=True)
class Connection:
    """Who is calling. It comes from the HTTP request, out of a model's reach."""

    metadata: Metadata
    scope: Fields
    traceparent: str

    @staticmethod
    def of(headers: Headers, query: bytes) -> "Connection":
        return Connection((authorization(headers), WITHOUT_CURATE), read_query(_SCOPE, query, {}), traceparent(headers))


class Binding:
    """A tool and its RPC."""

    def __init__(self, tool: Tool) -> None:
        self.tool = tool
        self._rpc = route_of(tool.rpc).rpc
        own = {m.name: m for m in members_of(self._rpc.method.input_type) if not m.parents}
        self._reader = Reader([replace(own.get(name) or own["id"], name=name) for name in tool.arguments], "argument")

    def input_schema(self) -> Schema:
        """Without null as a type, which several models' function calling refuses. Null is still accepted."""
        schemas, members = Schemas(of_requests=True), self._reader.members
        properties = {name: schemas.value(member) for name, member in members.items()}
        for name, schema in properties.items():
            sentences = [self.tool.hints.get(name) or schemas.description(members[name]), schema.get("description", "")]
            if description := " ".join(sentences).strip():
                schema["description"] = description
        return schemas.object(members.values()) | {"properties": properties}

    def output_schema(self) -> Schema:
        return self.tool.reply_schema or Schemas(of_requests=False).message(self._rpc.method.output_type)

    async def call(self, arguments: Mapping[str, Any], connection: Connection) -> Any:
        members = self._reader.members
        values = {name: _as_meant(members[name], v) if name in members else v for name, v in arguments.items()}
        fields = self._reader.read(values, {"scope": connection.scope})
        for name, member in members.items():
            if member.required and member.field.name not in fields:
                raise invalid(name, "is required")
        reply = await self._rpc.call(self._rpc.request(fields), connection.metadata)
        return self.tool.shape(json_objects.parse(encode(reply).decode()))


@cache
def bindings() -> Mapping[str, Binding]:
    return {tool.name: Binding(tool) for tool in TOOLS}


def _as_meant(member: Member, value: Any) -> Any:
    """Clients send lists, objects and numbers as strings, and parse text that happens to be JSON."""
    if member.is_list and isinstance(value, str):
        return spelt if isinstance(spelt := spelt_value(value), list) else [value]
    if isinstance(value, str):
        return from_string(member, value)
    if value is not None and not member.is_list and member.kind in ("text", "enum"):
        return json_objects.render(value)
    return value
