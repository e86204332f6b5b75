"""A small client of the REST API."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import urlencode
from uuid import uuid4

import urllib3

from memoranda_cli.client.failures import Exit, Failure, Refusal

Json = dict[str, Any]

PAGE = 500
_TIMEOUT = urllib3.Timeout(connect=10, read=930)  # the server's longest deadline answers first
# A POST carries an idempotency key. A repeated PUT or DELETE could misreport its own first success.
_RETRY = urllib3.Retry(
    connect=0,
    read=1,
    status=4,
    other=0,
    allowed_methods={"GET", "POST"},
    status_forcelist={429, 503},
    raise_on_status=False,
)


@dataclass(frozen=True)
class Api:
    """Sends its scope with every call, and leaves out the fields that are None."""

    url: str
    key: str = field(repr=False)
    scope: Mapping[str, str | None]
    pool: urllib3.PoolManager = field(default_factory=urllib3.PoolManager)

    def within(self, **scope: str | None) -> Self:
        return replace(self, scope={**self.scope, **scope})

    def unscoped(self) -> Self:
        return replace(self, scope={})

    def get(self, path: str, **fields: object) -> Json:
        return self._call("GET", path, fields)

    def post(self, path: str, **fields: object) -> Json:
        return self._call("POST", path, fields)

    def put(self, path: str, **fields: object) -> Json:
        return self._call("PUT", path, fields)

    def delete(self, path: str, **fields: object) -> Json:
        return self._call("DELETE", path, fields)

    def pages(self, path: str, name: str, **fields: object) -> Iterator[Json]:
        """The items under `name`, over all pages."""
        fields = {"limit": PAGE} | fields
        while True:
            page = self.get(path, **fields)
            yield from page[name]
            if not page["hasMore"]:
                return
            fields["cursor"] = page["nextCursor"]

    def widest_reach(self) -> str | None:
        """The `scope` of a listing: the whole workspace, if the key and the subject allow that."""
        try:
            self.get("/v1/memory", scope="all", limit=1)
        except Refusal as refusal:
            if refusal.status is not Exit.DENIED:
                raise
            return None
        return "all"

    def lines(self, path: str, **fields: object) -> Iterator[str]:
        """A streamed reply. Raises if it breaks off."""
        with self._reaching():
            for line in self._send("GET", path, fields):
                if line.startswith(b'{"error"'):
                    problem = json.loads(line)["error"]
                    raise Refusal(problem["status"], problem["code"], problem["detail"])
                yield line.decode().removesuffix("\n")

    def _call(self, method: str, path: str, fields: Mapping[str, object]) -> Json:
        with self._reaching():
            response = self._send(method, path, fields)
            return self._decoded(response) if response.data else {}

    def _send(self, method: str, path: str, fields: Mapping[str, object]) -> urllib3.BaseHTTPResponse:
        given = {name: value for name, value in {**self.scope, **fields}.items() if value is not None}
        headers, body = {"Authorization": f"Bearer {self.key}"}, None
        if method in ("POST", "PUT"):
            headers |= {"Content-Type": "application/json", "Idempotency-Key": str(uuid4())}
            body = json.dumps(given).encode()
        else:
            query = {name: json.dumps(value) if isinstance(value, bool) else value for name, value in given.items()}
            path += "?" + urlencode(query, doseq=True, errors="surrogateescape")
        options: Json = {"retries": _RETRY, "timeout": _TIMEOUT, "redirect": False, "preload_content": False}
        response = self.pool.request(method, self.url + path, body=body, headers=headers, **options)
        if response.status < 300:
            return response
        problem = self._decoded(response)
        if not {"code", "detail"} <= problem.keys():
            raise self._foreign(response)
        raise Refusal(response.status, problem["code"], _with_hint(problem["detail"]))

    def _decoded(self, response: urllib3.BaseHTTPResponse) -> Json:
        try:
            return dict(response.json())
        except (ValueError, TypeError):
            raise self._foreign(response) from None

    def _foreign(self, response: urllib3.BaseHTTPResponse) -> Failure:
        return Failure(f"{self.url} answered {response.status}, but not as Memoranda does.", Exit.UNAVAILABLE)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except urllib3.exceptions.HTTPError as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, urllib3.exceptions.NewConnectionError):
                message = f"Nothing answers at {self.url}. Start the stack with `memoranda up`, or check MEMORANDA_URL."
            else:
                message = f"The connection to {self.url} failed: {cause}"
            raise Failure(message, Exit.UNAVAILABLE) from None


def _with_hint(detail: str) -> str:
    if detail.startswith("workspaceId is required"):
        return f"{detail}; pass --workspace or set MEMORANDA_WORKSPACE_ID"
    return detail
