"""`helm test`: store a memory in a new tenant, find it, and erase the tenant."""

import json
import os
import time
from urllib.request import ProxyHandler, Request, build_opener

OPERATOR = os.environ["MEMORANDA_OPERATOR_KEY"]


def call(method, path, key, **fields):
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    body = json.dumps(fields).encode() if fields else None
    request = Request(os.environ["MEMORANDA_URL"] + path, body, headers, method=method)
    with build_opener(ProxyHandler({})).open(request, timeout=30) as reply:
        return json.load(reply)


tenant = call("POST", "/v1/tenants", OPERATOR, name=f"helm-test-{time.time_ns()}")
try:
    key = tenant["apiKey"]
    scope = {"workspaceId": call("POST", "/v1/workspaces", key, name="test")["id"], "userId": "ana"}
    stored = call("POST", "/v1/memory", key, content="Ana is allergic to peanuts", **scope)
    found = call("POST", "/v1/memory/search", key, query="What food should Ana avoid?", **scope)
    if [result["memory"]["id"] for result in found["results"]] != [stored["id"]]:
        raise SystemExit("The memory was stored, but a search did not find it.")
finally:
    call("DELETE", f"/v1/tenants/{tenant['id']}", OPERATOR)
print("Stored a memory, found it, and erased its tenant.")
