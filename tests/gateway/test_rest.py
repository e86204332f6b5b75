"""REST's conventions, and its answers to bad input."""

import json
from dataclasses import replace
from urllib.parse import quote
from uuid import uuid4

import httpx
import pytest

from memoranda_common.rpc.annotations import all_services, operation_of

DEEP = "[" * 200_000


def problem(reply, status):
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json"), reply.text
    assert reply.json()["status"] == status
    return reply.json()


def send(caller, method, path, content=None, **headers):
    return caller.http.request(
        method, path, content=content, headers={"Authorization": f"Bearer {caller.key}"} | headers
    )


@pytest.fixture(scope="module")
def writer(stack):
    return stack.new_workspace().new_key("read", "write")


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"contnet": "x"}, "contnet is not a known field; did you mean content?"),
        ({"user_id": "ana"}, "did you mean userId?"),
        ({"\ud83d": None}, "\\ud83d is not a known field"),
        ({"content": 7}, "content must be a string"),
        ({"content": "ok \ud83d"}, "content must be valid Unicode"),
        ({"tags": "a"}, "tags must be a list"),
        ({"tags": ["a", None]}, "tags[1] must be a string"),
        ({"metadata": []}, "metadata must be a JSON object"),
        ({"metadata": {"\ud83d": 1}}, "metadata must be valid Unicode"),
        ({"metadata": {"a": "\0"}}, "metadata must not contain a NUL"),
        ({"type": "rumour"}, "type must be one of fact, preference"),
        ({"type": "unspecified"}, "type must be one of"),
        ({"confidence": True}, "confidence must be a number"),
        ({"confidence": 10**400}, "confidence is out of range"),
        ({"occurredAt": "yesterday"}, "occurredAt must be an RFC 3339 time"),
        ({"occurredAt": "2026-02-30"}, "occurredAt is not a time that exists"),
        ({"occurredAt": "0001-01-01T00:00:00+01:00"}, "occurredAt must be a time between"),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_written(writer, fields, detail):
    assert detail in problem(writer.request("POST", "/v1/memory", **{"content": "x"} | fields), 400)["detail"]
    assert writer.listed() == []


def test_a_nested_field_is_named_by_its_path(writer):
    items = [{"content": "a"}] * 3 + [{"content": ["d"]}]
    assert writer.post("/v1/memory/batch", 400, items=items)["detail"] == "items[3].content must be a string"


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        pytest.param(b'{"content": ', "not valid JSON", id="unfinished"),
        pytest.param(b'["content"]', "must be a JSON object", id="list"),
        pytest.param(b'{"content": "\xff"}', "not valid UTF-8", id="bytes"),
        pytest.param(b'{"content": "a", "confidence": NaN}', "finite", id="nan"),
        pytest.param(b'{"content": "a", "userId": "ana", "userId": "ben"}', "repeated key", id="twice"),
        pytest.param(b'{"content": "a", "metadata": {"a": ' + DEEP.encode(), "nested too deeply", id="deep"),
        pytest.param(b"", "content is required", id="empty"),
    ],
)
def test_a_malformed_body_is_refused(writer, body, detail):
    assert detail in problem(send(writer, "POST", "/v1/memory", body), 400)["detail"]


@pytest.mark.parametrize(
    ("query", "detail"),
    [
        ("userid=ana", "userid is not a known query parameter; did you mean userId?"),
        ("userId=ana&userId=ben", "userId is given more than once"),
        ("userId=", "userId must not be empty"),
        ("userId=%FF", "userId must be valid Unicode"),
        ("limit=ten", "limit must be an integer"),
        ("limit=null", "limit must be an integer"),
        ("limit=99999999999", "limit is out of range"),
        ("includeSuperseded=maybe", "includeSuperseded must be true or false"),
    ],
)
def test_a_bad_query_parameter_is_named(writer, query, detail):
    assert problem(send(writer, "GET", f"/v1/memory?{query}"), 400)["detail"].startswith(detail)


def test_a_subject_in_the_wrong_place_is_refused_not_ignored(writer):
    assert "userId" in problem(send(writer, "POST", "/v1/memory?userId=ana", b'{"content": "mine"}'), 400)["detail"]
    assert "userId" in problem(send(writer, "GET", "/v1/memory", b'{"userId": "ana"}'), 400)["detail"]


@pytest.mark.parametrize(
    "authorization", [None, b"Basic YTpi", b"Bearer", b"Bearer \xc3\xa9", b"Bearer " + b"k" * 20_000], ids=range(5)
)
def test_a_missing_or_unusable_key_comes_before_a_bad_body(stack, authorization):
    reply = stack.http.post(
        "/v1/memory", content="{", headers={"Authorization": authorization} if authorization else {}
    )
    assert problem(reply, 401)["code"] == "unauthenticated"
    assert reply.headers["www-authenticate"] == "Bearer"


def test_unknown_routes_and_methods_are_problems(writer):
    assert problem(send(writer, "GET", "/v1/memories"), 404)["code"] == "not_found"
    for path, allow in [
        ("/v1/memory/search", "POST"),
        (f"/v1/memory/{uuid4()}", "DELETE, GET, PUT"),
        ("/readyz", "GET, HEAD"),
    ]:
        reply = send(writer, "PATCH", path)
        assert (problem(reply, 405)["code"], reply.headers["allow"]) == ("method_not_allowed", allow)


def test_internal_methods_have_no_route(stack):
    routed = {
        op["operationId"] for path in stack.http.get("/openapi.json").json()["paths"].values() for op in path.values()
    }
    methods = [method for service in all_services() for method in service.methods]
    public = {method.name for method in methods if not operation_of(method).internal}
    assert "Authenticate" not in routed
    assert routed <= public


def test_long_integers_survive_and_spaces_do_not_count_against_the_limit(ana):
    metadata = {"n": 10**5000 + 1, "list": [0] * 5000}
    assert len(json.dumps(metadata)) > 16 * 1024
    assert ana.read(ana.add("Numbers", metadata=metadata))["metadata"] == metadata


def test_a_list_parameter_is_repeated(ana):
    both = ana.add("Both", tags=["a,b", "c"])
    ana.add("One", tags=["c"])
    assert ana.listed(tag=["a,b", "c"], includeSuperseded="True", type="FACT") == [both]


def test_etags_and_conditions(ana):
    path = f"/v1/memory/{ana.add('Lunch is at noon')}"
    assert ana.request("GET", path).headers["etag"] == '"1"'
    for tags, status in [('"1"', 304), ('"0", W/"1"', 304), ("*", 304), ('"11"', 200)]:
        reply = ana.request("GET", path, headers={"If-None-Match": tags})
        assert (reply.status_code, reply.headers["etag"], bool(reply.content)) == (status, '"1"', status == 200)
    assert ana.request("PUT", path, content="At one", headers={"If-Match": '"1"'}).headers["etag"] == '"2"'
    assert ana.put(path, 412, content="At two", headers={"If-Match": '"1"'})["currentVersion"] == 2


def test_any_idempotency_key_reaches_the_service(ana):
    def add(key, content):
        return ana.request("POST", "/v1/memory", content=content, headers={"Idempotency-Key": key})

    assert add("clé".encode(), "One").status_code == 201
    assert problem(add("clé".encode(), "Two"), 422)["code"] == "idempotency_mismatch"
    assert add("clè".encode(), "Two").status_code == 201
    assert "Idempotency-Key" in problem(add("k" * 20_000, "Three"), 400)["detail"]


def test_a_rate_limit_says_when_to_retry(admin):
    slow = admin.new_key("read", requestsPerMinute=1)
    replies = [slow.request("GET", "/v1/memory") for _ in range(3)]
    assert problem(replies[-1], 429)["code"] == "rate_limited"
    assert 1 <= int(replies[-1].headers["retry-after"]) <= 60


def test_any_run_id_survives_the_path(ana):
    for run in ["bot::room::7", "a/b", "a%2Fb", "x+y@example.test", "a b", "a/close", "/", "?#", "会议", "a\nb"]:
        ana.post("/v1/runs", runId=run, goal="Keep the id")
        assert ana.get(f"/v1/runs/{quote(run, safe='')}")["runId"] == run
        assert ana.post(f"/v1/runs/{quote(run, safe='')}/close", outcome="success")["runId"] == run
    assert [ana.get(f"/v1/runs/{run}")["runId"] for run in ("a/b", "x+y@example.test")] == ["a/b", "x+y@example.test"]


def test_an_export_is_json_lines_that_import_takes(stack, admin, ana):
    assert ana.request("GET", "/v1/export").content == b""
    ana.add_batch([{"content": "One\u2028line"}, {"content": "Two\nlines"}])
    export = ana.request("GET", "/v1/export")
    assert export.headers["content-type"] == "application/x-ndjson"
    assert [json.loads(line)["content"] for line in export.content.splitlines()] == ["One\u2028line", "Two\nlines"]
    problem(ana.request("GET", "/v1/export", scope="all"), 403)

    other = stack.new_tenant()
    path, lines = f"/v1/import?workspaceId={other.scope['workspaceId']}", {"Content-Type": "application/x-ndjson"}
    assert "line 3" in problem(send(other, "POST", path, export.content + b"{", **lines), 400)["detail"]
    failure = json.dumps({"error": {"code": "unavailable"}}).encode()  # how an export that failed midway ends
    assert "items[2].error" in problem(send(other, "POST", path, export.content + failure, **lines), 400)["detail"]
    imported = send(other, "POST", path, export.content, **lines)
    assert imported.json().get("imported") == 2, imported.text


def test_a_client_that_offers_http_2_is_answered_in_http_1(stack, ana):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
    with httpx.Client(base_url=stack.url, headers=offer, trust_env=False) as http:
        added = [replace(ana, http=http).add(content) for content in ("One", "Two")]
    assert ana.listed() == added


def test_the_console_is_confined_to_its_folder(stack):
    for path in ("/console/..%2Fmain.py", "/console/%00", "/console/" + "a" * 5000):
        problem(stack.http.get(path), 404)
