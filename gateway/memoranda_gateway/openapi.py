"""The OpenAPI document. `python -m memoranda_gateway.openapi` prints it without a running stack."""

import json
from functools import cache
from importlib.metadata import version
from typing import Any

from google.protobuf.descriptor import Descriptor, EnumDescriptor

from memoranda_common.errors import STATUSES
from memoranda_gateway import problems
from memoranda_gateway.codec.comments import comment_on
from memoranda_gateway.codec.members import Member
from memoranda_gateway.codec.schemas import Schema, Schemas, described
from memoranda_gateway.rest.routes import JSON_LINES, Route, all_routes

_ABOUT = (
    "A self-hosted memory service for AI agents. In a request, null means unset, an enum's value may be in any case, "
    "and a time may have any offset, have none (UTC), or be a bare date."
)
_ETAG = {"ETag": {"description": "The version, in quotes.", "required": True, "schema": {"type": "string"}}}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}}}
_PROBLEM = {
    "type": "object",
    "description": "A refusal, as in RFC 9457. Programs branch on `code`.",
    "required": ["type", "title", "status", "code", "detail"],
    "properties": {
        "type": {"type": "string"},
        "title": {"type": "string"},
        "status": {"type": "integer"},
        "code": {"type": "string", "enum": [*STATUSES, problems.METHOD_NOT_ALLOWED]},
        "detail": {"type": "string", "description": "The cause, for people."},
        "currentVersion": {"type": "integer", "description": "With `precondition_failed`."},
        "retryAfter": {"type": "integer", "description": "Seconds to wait, where the service knows."},
    },
}


@cache
def as_json() -> str:
    return json.dumps(_Builder().document(), indent=2) + "\n"


class _Builder:
    def __init__(self) -> None:
        self._components: dict[str, Schema] = {"Problem": _PROBLEM}
        self._replies = Schemas(of_requests=False, place=self._place)
        self._requests = Schemas(of_requests=True, place=self._place)

    def document(self) -> Schema:
        routes = all_routes()
        responses = {route: self._responses(route) for route in routes}  # first, so that replies get the plain names
        paths: dict[str, Schema] = {}
        for route in routes:
            operation = self._operation(route) | {"responses": responses[route]}
            paths.setdefault(route.template, {})[route.verb.lower()] = operation
        services = {_tag(route): comment_on(route.rpc.method.containing_service.full_name) for route in routes}
        return {
            "openapi": "3.1.0",
            "info": {"title": "Memoranda", "version": version("memoranda"), "description": _ABOUT},
            "security": [{"key": []}],
            "tags": [described({"name": name}, comment) for name, comment in services.items()],
            "paths": dict(sorted(paths.items())),
            "components": {
                "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
                "schemas": dict(sorted(self._components.items())),
                "responses": {f"Error{status}": _error(status) for status in _error_statuses()},
            },
        }

    def _place(self, source: Descriptor | EnumDescriptor, schema: Schema) -> Schema:
        name = source.full_name.removeprefix(source.file.package).replace(".", "")
        if self._components.setdefault(name, schema) != schema:  # a message that both requests and replies hold
            name += "Input"
            self._components[name] = schema
        return {"$ref": f"#/components/schemas/{name}"}

    def _operation(self, route: Route) -> Schema:
        method = route.rpc.method
        comment = comment_on(method.full_name)
        operation: Schema = {
            "operationId": method.name,
            "tags": [_tag(route)],
            "summary": comment.partition(". ")[0].removesuffix("."),
            "description": f"{comment} Needs {route.needs}.",
            "parameters": self._parameters(route),
        }
        return operation | {"requestBody": self._body(route)} if route.has_body else operation

    def _parameters(self, route: Route) -> list[Schema]:
        places = {"path": route.path, "query": route.query, "header": route.headers}
        parameters = [self._parameter(m, place) for place, reader in places.items() for m in reader.members.values()]
        if route.lines:
            only_with_lines = {"description": "Only with a JSON Lines body.", "required": False}
            parameters += [
                self._parameter(member, "query") | only_with_lines
                for member in route.query_beside_lines.members.values()
            ]
        if route.operation.idempotency:
            parameters.append(_header("Idempotency-Key", "For 24 hours, a repeat with this key gets the first answer."))
        if route.is_conditional:
            parameters.append(_header("If-None-Match", "Answer 304 if the version is one of these."))
        return parameters

    def _parameter(self, member: Member, place: str) -> Schema:
        parameter = {"name": member.name, "in": place, "required": place == "path" or member.required}
        return described(parameter | {"schema": self._requests.value(member)}, self._requests.description(member))

    def _body(self, route: Route) -> Schema:
        message, members = route.rpc.method.input_type, route.body.members
        schema = described(self._requests.object(members.values()), comment_on(message.full_name))
        content = {"application/json": {"schema": self._place(message, schema)}}
        if route.lines:
            content[JSON_LINES] = {"schema": self._requests.message(members[route.lines].item.message_type)}
        return {"required": any(member.required for member in members.values()), "content": content}

    def _responses(self, route: Route) -> Schema:
        responses = {route.status: self._success(route, route.status)}
        if (alternate := route.operation.alternate).status:
            when = {"description": f"`{alternate.when}` is `{alternate.equals}`."}
            responses[alternate.status] = self._success(route, alternate.status) | when
        if route.is_conditional:
            responses[304] = {"description": "The version is one of those in If-None-Match.", "headers": _ETAG}
        for status in _error_statuses():
            if _may_refuse_with(route, status):
                responses[status] = {"$ref": f"#/components/responses/Error{status}"}
        return {str(status): responses[status] for status in sorted(responses)}

    def _success(self, route: Route, status: int) -> Schema:
        if status == 204:
            return {"description": "Done."}
        method = route.rpc.method
        media_type = JSON_LINES if method.server_streaming else "application/json"
        response: dict[str, Any] = {
            "description": comment_on(method.output_type.full_name),
            "content": {media_type: {"schema": self._replies.message(method.output_type)}},
        }
        return response | {"headers": _ETAG} if route.etag else response


def _tag(route: Route) -> str:
    return route.rpc.method.containing_service.name.removesuffix("Service")


def _header(name: str, description: str) -> Schema:
    return {"name": name, "in": "header", "required": False, "description": description, "schema": {"type": "string"}}


def _error_statuses() -> list[int]:
    return sorted({statuses.http for statuses in STATUSES.values()})


def _may_refuse_with(route: Route, status: int) -> bool:
    if status == 412:
        return "If-Match" in route.headers.members
    return route.verb != "GET" or status not in (409, 413, 422)


def _error(status: int) -> Schema:
    codes = ", ".join(f"`{code}`" for code, statuses in STATUSES.items() if statuses.http == status)
    content = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {"description": codes, "content": content} | ({"headers": _RETRY_AFTER} if status in (429, 503) else {})


if __name__ == "__main__":
    print(as_json(), end="")
