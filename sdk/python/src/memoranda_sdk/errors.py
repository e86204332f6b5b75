"""One exception for each kind of refusal. `code` tells the cases of a kind apart."""

from collections.abc import Mapping
from typing import Any

import httpx


class MemorandaError(Exception):
    def __init__(self, code: str, detail: str, status: int | None = None) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail
        self.status = status  # None if no reply came
        self.current_version: int | None = None
        self.retry_after: float | None = None
        self.retried = False  # an earlier attempt may have taken effect

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


class InvalidArgument(MemorandaError):
    """The request is malformed or past a limit."""


class Unauthenticated(MemorandaError):
    """The key is missing, unknown, expired or revoked."""


class Forbidden(MemorandaError):
    """The key lacks a capability, or the subject is not the owner."""


class NotFound(MemorandaError):
    """Unknown, deleted or not visible."""


class Conflict(MemorandaError):
    """The memory's state forbids it. After a conditional update, `current_version` is set."""


class Unprocessable(MemorandaError):
    """The request is well formed, but breaks a rule."""


class RateLimited(MemorandaError):
    """The key's limit is used up; `retry_after` says for how long."""


class Unavailable(MemorandaError):
    """The service did not answer, or cannot serve now."""


_BY_STATUS = {
    400: InvalidArgument,
    401: Unauthenticated,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    412: Conflict,
    413: InvalidArgument,
    422: Unprocessable,
    429: RateLimited,
    502: Unavailable,
    503: Unavailable,
    504: Unavailable,
}


def from_problem(problem: Mapping[str, Any]) -> MemorandaError:
    error = _BY_STATUS.get(problem["status"], MemorandaError)(problem["code"], problem["detail"], problem["status"])
    error.current_version = problem.get("currentVersion")
    return error


def from_response(response: httpx.Response) -> MemorandaError:
    status = response.status_code
    if response.headers.get("content-type", "").startswith("application/problem+json"):
        error = from_problem(response.json())
    else:  # a proxy's page, whose 404 or 403 says nothing about a memory
        kind = _BY_STATUS.get(status, MemorandaError) if status >= 413 else MemorandaError
        error = kind("http_error", f"the server answered {status}", status)
    if (wait := response.headers.get("retry-after", "")).isdecimal():
        error.retry_after = float(wait)
    return error


def from_transport(error: httpx.TransportError, url: httpx.URL) -> Unavailable:
    unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout)
    return Unavailable("unreachable" if unsent else "no_reply", f"{url.netloc.decode()}: {error!r}")
