"""Refusals as RFC 9457 problems."""

from http import HTTPStatus

from starlette.responses import Response

from memoranda_common.errors import ApiError
from memoranda_gateway.codec.writing import Document, encode

MEDIA_TYPE = "application/problem+json"
METHOD_NOT_ALLOWED = "method_not_allowed"  # the one code that only HTTP has


def document(error: ApiError) -> Document:
    return _document(error.http_status, error.code, error.detail) | error.facts


def refusal(error: ApiError, **more: object) -> Response:
    headers = {}
    if error.http_status in (429, 503):
        headers["retry-after"] = str(error.facts.get("retryAfter", 1))
    elif error.http_status == 401:
        headers["www-authenticate"] = "Bearer"
    return Response(encode(document(error) | more), error.http_status, headers, MEDIA_TYPE)


def no_route(allowed_methods: list[str]) -> Response:
    if not allowed_methods:
        return refusal(ApiError("not_found", "no such route; /openapi.json lists them"))
    allow = ", ".join(allowed_methods)
    body = _document(405, METHOD_NOT_ALLOWED, f"this route takes {allow}")
    return Response(encode(body), 405, {"allow": allow}, MEDIA_TYPE)


def _document(status: int, code: str, detail: str) -> Document:
    return {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}
