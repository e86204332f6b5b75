"""A REST caller: one key, and the scope that goes with each of its requests."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import httpx

from tests.support.residue import marker
from tests.support.waiting import eventually

Json = Any


@dataclass(frozen=True)
class Caller:
    http: httpx.Client
    key: str
    scope: Mapping[str, str] = field(default_factory=dict)

    def within(self, **scope: str | None) -> Self:
        """The same key with a changed scope. None drops a field."""
        return replace(
            self, scope={name: value for name, value in {**self.scope, **scope}.items() if value is not None}
        )

    def unscoped(self) -> Self:
        return replace(self, scope={})

    def new_workspace(self) -> Self:
        return self.unscoped().within(workspaceId=self.unscoped().post("/v1/workspaces", name=marker())["id"])

    def new_key(self, *capabilities: str, **fields: Json) -> Self:
        """The same scope under a new key, bound to this workspace and to any subject in `fields`."""
        request = {"name": marker(), "capabilities": capabilities, "workspaceId": self.scope.get("workspaceId")}
        return replace(self, key=self.unscoped().post("/v1/keys", **request | fields)["key"])

    def request(self, method: str, path: str, /, headers: Mapping[str, str] = {}, **fields: Json) -> httpx.Response:
        """The raw reply, whatever its status."""
        headers, fields = {"Authorization": f"Bearer {self.key}", **headers}, {**self.scope, **fields}
        if method in ("POST", "PUT"):
            # json.dumps escapes half a surrogate pair, which httpx's own encoder cannot send.
            headers = {"Content-Type": "application/json", **headers}
            return self.http.request(method, path, headers=headers, content=json.dumps(fields))
        return self.http.request(method, path, headers=headers, params=fields)

    def call(self, method: str, path: str, expect: int | None = None, /, **fields: Json) -> Json:
        """The reply's JSON. Its status must be `expect`, or without one any 2xx."""
        reply = self.request(method, path, **fields)
        if not (reply.status_code == expect if expect else reply.is_success):
            raise AssertionError(f"{method} {path} gave {reply.status_code}, not {expect or '2xx'}: {reply.text[:500]}")
        return reply.json() if reply.content else None

    def get(self, path: str, expect: int | None = None, /, **fields: Json) -> Json:
        return self.call("GET", path, expect, **fields)

    def post(self, path: str, expect: int | None = None, /, **fields: Json) -> Json:
        return self.call("POST", path, expect, **fields)

    def put(self, path: str, expect: int | None = None, /, **fields: Json) -> Json:
        return self.call("PUT", path, expect, **fields)

    def delete(self, path: str, expect: int | None = None, /, **fields: Json) -> Json:
        return self.call("DELETE", path, expect, **fields)

    def pages(self, path: str, items: str, /, **fields: Json) -> list[Json]:
        """The `items` of every page of a list."""
        found: list[Json] = []
        fields = {"limit": 500, **fields}
        while True:
            page = self.get(path, **fields)
            found += page[items]
            if not page["hasMore"]:
                return found
            fields["cursor"] = page["nextCursor"]

    def add(self, content: str, **fields: Json) -> str:
        return str(self.post("/v1/memory", 201, content=content, **fields)["id"])

    def add_batch(self, items: Iterable[Mapping[str, Json]]) -> list[str]:
        return _ids(self.post("/v1/memory/batch", items=list(items))["results"])

    def read(self, memory_id: str, expect: int = 200) -> Json:
        return self.get(f"/v1/memory/{memory_id}", expect)

    def erase(self, memory_id: str, expect: int = 204, **fields: Json) -> Json:
        return self.delete(f"/v1/memory/{memory_id}", expect, **fields)

    def explain(self, memory_id: str) -> Json:
        return self.get(f"/v1/memory/{memory_id}/explain")

    def search(self, query: str, **fields: Json) -> list[str]:
        return _ids(result["memory"] for result in self.post("/v1/memory/search", query=query, **fields)["results"])

    def listed(self, **fields: Json) -> list[str]:
        return _ids(self.pages("/v1/memory", "memories", **fields))

    def changes(self, **fields: Json) -> list[Json]:
        return self.pages("/v1/memory/changesets", "rows", **fields)

    def await_erasure(self, job: Json, seconds: float = 60) -> Json:
        """The job, once it is complete."""
        path = f"/v1/erasures/{job['id']}"
        eventually(lambda: self.unscoped().get(path)["status"] == "complete", seconds)
        return self.unscoped().get(path)


def _ids(resources: Iterable[Json]) -> list[str]:
    return [resource["id"] for resource in resources]
