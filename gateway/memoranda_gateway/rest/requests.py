"""From an HTTP request to its RPC's message and metadata."""

import hashlib
import re
from typing import Any
from urllib.parse import unquote_to_bytes

from google.protobuf.message import Message

from memoranda_common.errors import invalid
from memoranda_gateway.codec.reading import Fields, parse
from memoranda_gateway.codec.strings import read_query
from memoranda_gateway.incoming import Headers, authorization
from memoranda_gateway.rest.routes import Route
from memoranda_gateway.services import Metadata

_JSON_LINES_TYPE = re.compile(rb"application/(x-)?(ndjson|jsonl|json-?lines)\b", re.IGNORECASE)
_PRINTABLE = re.compile(rb"[ -~]*")
_LONGEST_METADATA = 1024  # more than a service accepts, so it still refuses what was cut


def metadata_of(route: Route, headers: Headers) -> Metadata:
    key = headers.get(b"idempotency-key")
    if key is None or not route.operation.idempotency:
        return (authorization(headers),)
    text = key[:_LONGEST_METADATA].decode() if _PRINTABLE.fullmatch(key) else hashlib.sha256(key).hexdigest()
    return authorization(headers), ("idempotency-key", text)


def message_of(route: Route, path: dict[str, bytes], query: bytes, headers: Headers, body: bytes) -> Message:
    fields: Fields = {}
    route.path.read(
        {name: unquote_to_bytes(raw).decode(errors="surrogateescape") for name, raw in path.items()}, fields
    )
    for name in route.headers.members:
        if (value := headers.get(name.lower().encode())) is not None:
            route.headers.read({name: value.decode("latin-1")}, fields)
    if route.lines and _JSON_LINES_TYPE.match(headers.get(b"content-type", b"")):
        read_query(route.query_beside_lines, query, fields)
        route.body.read({route.lines: _lines(body)}, fields)
    else:
        if query:
            read_query(route.query, query, fields)
        if body:
            route.body.read(_object(body), fields)
    return route.rpc.request(fields)


def _object(body: bytes) -> dict[str, Any]:
    if type(values := parse(body)) is not dict:
        raise invalid("the body", "must be a JSON object")
    return values


def _lines(body: bytes) -> list[Any]:
    return [parse(line, f"line {number}") for number, line in enumerate(body.split(b"\n"), 1) if line.strip()]
