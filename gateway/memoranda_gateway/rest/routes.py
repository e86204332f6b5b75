"""The routes that the protos declare, and where each takes its fields from."""

import json
import re
from functools import cache
from typing import Any, cast

from google.api import annotations_pb2
from google.protobuf.descriptor import MethodDescriptor

from memoranda.v1.options_pb2 import Capability
from memoranda_common.enums import label
from memoranda_common.rpc.annotations import all_services, operation_of
from memoranda_gateway.codec.members import members_of
from memoranda_gateway.codec.reading import Reader
from memoranda_gateway.codec.writing import Document
from memoranda_gateway.services import Rpc

JSON_LINES = "application/x-ndjson"
_VARIABLE = re.compile(r"\{(\w+)(=\*\*)?\}")  # `**` may span slashes


class Route:
    def __init__(self, method: MethodDescriptor) -> None:
        rule = _http_rule(method)
        verb: str = rule.WhichOneof("pattern")
        template: str = getattr(rule, verb)
        members = members_of(method.input_type)
        own = {member.field.name: member for member in members if not member.parents}
        in_path = [own[name] for name, _ in _VARIABLE.findall(template)]
        in_headers = [member for member in members if member.rules.header]
        others = [member for member in members if member not in in_path + in_headers]

        self.rpc = Rpc(method)
        self.operation = operation_of(method)
        self.verb = verb.upper()
        self.template = _VARIABLE.sub(lambda found: f"{{{own[found[1]].name}}}", template)
        self.pattern = re.compile(
            _VARIABLE.sub(lambda found: f"(?P<{own[found[1]].name}>{'.+' if found[2] else '[^/]+'})", template).encode()
        )
        self.has_body = bool(rule.body)
        self.path = Reader(in_path)
        self.headers = Reader(in_headers)
        self.lines = next((member.name for member in others if member.rules.lines), None)
        if self.has_body:
            unless = f", unless the Content-Type is {JSON_LINES}" if self.lines else ""
            self.body = Reader(others)
            self.query = Reader([], f"query parameter; this route takes its fields in the JSON body{unless}")
        else:
            self.body = Reader([], "body field; this route takes its fields in the query")
            self.query = Reader(others, "query parameter")
        self.query_beside_lines = Reader([member for member in others if not member.rules.lines], "query parameter")
        replied = () if method.server_streaming else members_of(method.output_type)
        self.etag = next((member.name for member in replied if member.rules.etag), None)
        self.status = self.operation.status or 200
        alternate = self.operation.alternate
        self._alternate = (alternate.when, json.loads(alternate.equals)) if alternate.status else None

    @property
    def is_conditional(self) -> bool:
        """Whether it honours If-None-Match."""
        return self.verb == "GET" and self.etag is not None

    @property
    def needs(self) -> str:
        """Who may call it, in words."""
        capability = label(Capability, self.operation.needs)
        return " or ".join([f"`{capability}`"] * bool(capability) + ["the operator key"] * self.operation.operator)

    def status_of(self, reply: Document) -> int:
        if self._alternate and reply[self._alternate[0]] == self._alternate[1]:
            return self.operation.alternate.status
        return self.status


@cache
def all_routes() -> tuple[Route, ...]:
    methods = [method for service in all_services() for method in service.methods]
    return tuple(Route(m) for m in methods if _http_rule(m).WhichOneof("pattern") and not operation_of(m).internal)


def route_of(rpc_name: str) -> Route:
    return next(route for route in all_routes() if route.rpc.method.name == rpc_name)


class Router:
    """Matches the path as it was sent, so that `%2F` in a value is never taken for a separator."""

    def __init__(self) -> None:
        self._fixed: dict[bytes, list[Route]] = {}
        self._variable = [route for route in all_routes() if route.path.members]
        for route in all_routes():
            if not route.path.members:
                self._fixed.setdefault(route.template.encode(), []).append(route)

    def find(self, verb: str, path: bytes) -> tuple[Route, dict[str, bytes]] | None:
        for route in self._fixed.get(path, self._variable):
            if route.verb == verb and (found := route.pattern.fullmatch(path)):
                return route, found.groupdict()
        return None

    def verbs(self, path: bytes) -> list[str]:
        return sorted({route.verb for route in self._fixed.get(path, self._variable) if route.pattern.fullmatch(path)})


def _http_rule(method: MethodDescriptor) -> Any:
    return cast(Any, method.GetOptions()).Extensions[annotations_pb2.http]
