"""Every failure that a caller can see, and its form in gRPC and HTTP."""

from typing import Literal, NamedTuple, cast

import grpc
from google.rpc import error_details_pb2, status_pb2

Code = Literal[
    "invalid_argument",
    "too_large",
    "unauthenticated",
    "forbidden",
    "policy_denied",
    "not_found",
    "already_superseded",
    "cycle",
    "quarantined",
    "blocked",
    "request_in_flight",
    "precondition_failed",
    "not_wider",
    "missing_owner",
    "narrower_successor",
    "idempotency_mismatch",
    "no_extractor",
    "rate_limited",
    "internal",
    "unavailable",
    "erasure_recorded",
]


class Statuses(NamedTuple):
    http: int
    grpc: grpc.StatusCode


STATUSES: dict[Code, Statuses] = {
    "invalid_argument": Statuses(400, grpc.StatusCode.INVALID_ARGUMENT),
    "too_large": Statuses(413, grpc.StatusCode.INVALID_ARGUMENT),
    "unauthenticated": Statuses(401, grpc.StatusCode.UNAUTHENTICATED),
    "forbidden": Statuses(403, grpc.StatusCode.PERMISSION_DENIED),
    "policy_denied": Statuses(403, grpc.StatusCode.PERMISSION_DENIED),
    "not_found": Statuses(404, grpc.StatusCode.NOT_FOUND),
    "already_superseded": Statuses(409, grpc.StatusCode.FAILED_PRECONDITION),
    "cycle": Statuses(409, grpc.StatusCode.FAILED_PRECONDITION),
    "quarantined": Statuses(409, grpc.StatusCode.FAILED_PRECONDITION),
    "blocked": Statuses(409, grpc.StatusCode.FAILED_PRECONDITION),
    "request_in_flight": Statuses(409, grpc.StatusCode.ABORTED),
    "precondition_failed": Statuses(412, grpc.StatusCode.ABORTED),
    "not_wider": Statuses(422, grpc.StatusCode.FAILED_PRECONDITION),
    "missing_owner": Statuses(422, grpc.StatusCode.FAILED_PRECONDITION),
    "narrower_successor": Statuses(422, grpc.StatusCode.FAILED_PRECONDITION),
    "idempotency_mismatch": Statuses(422, grpc.StatusCode.FAILED_PRECONDITION),
    "no_extractor": Statuses(422, grpc.StatusCode.FAILED_PRECONDITION),
    "rate_limited": Statuses(429, grpc.StatusCode.RESOURCE_EXHAUSTED),
    "internal": Statuses(500, grpc.StatusCode.INTERNAL),
    "unavailable": Statuses(503, grpc.StatusCode.UNAVAILABLE),
    "erasure_recorded": Statuses(503, grpc.StatusCode.UNAVAILABLE),
}

_DETAILS_KEY = "grpc-status-details-bin"
_DOMAIN = "memoranda"


class ApiError(Exception):
    """A refusal. `detail` names the cause and never repeats a user's text.

    `facts` are numbers for programs, named as in REST: `currentVersion`, and `retryAfter` in seconds.
    """

    def __init__(self, code: Code, detail: str, **facts: int) -> None:
        super().__init__(detail)
        self.code: Code = code
        self.detail = detail
        self.facts = facts

    @property
    def http_status(self) -> int:
        return STATUSES[self.code].http

    @property
    def grpc_status(self) -> grpc.StatusCode:
        return STATUSES[self.code].grpc

    @property
    def transient(self) -> bool:
        """The same request may succeed later."""
        return self.http_status == 429 or self.http_status >= 500

    def to_bytes(self) -> bytes:
        """A `google.rpc.Status` whose `ErrorInfo` has the code as its reason."""
        status = status_pb2.Status(code=self.grpc_status.value[0], message=self.detail)
        facts = {name: str(value) for name, value in self.facts.items()}
        status.details.add().Pack(error_details_pb2.ErrorInfo(reason=self.code, domain=_DOMAIN, metadata=facts))
        return cast(bytes, status.SerializeToString())

    def trailers(self) -> tuple[tuple[str, bytes], ...]:
        return ((_DETAILS_KEY, self.to_bytes()),)

    @staticmethod
    def from_bytes(data: bytes) -> "ApiError":
        status, info = status_pb2.Status.FromString(data), error_details_pb2.ErrorInfo()
        status.details[0].Unpack(info)
        return ApiError(info.reason, status.message, **{name: int(value) for name, value in info.metadata.items()})

    @staticmethod
    def from_rpc(error: grpc.aio.AioRpcError) -> "ApiError":
        """What another service answered or, if it did not, that it is unavailable."""
        if details := (error.trailing_metadata() or grpc.aio.Metadata()).get(_DETAILS_KEY):
            return ApiError.from_bytes(cast(bytes, details))
        return ApiError("unavailable", f"a service did not answer ({error.code().name.lower()}); try again")


class Contention(ApiError):
    """A transaction lost a race and was rolled back, so the work can be run again at once."""

    def __init__(self) -> None:
        super().__init__("unavailable", "the request collided with another; try again")


def invalid(field: str, problem: str) -> ApiError:
    return ApiError("invalid_argument", f"{field} {problem}")


def not_found(what: str) -> ApiError:
    return ApiError("not_found", f"no such {what}")
