import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from tests.support.waiting import eventually


def test_a_binding_supplies_its_fields_and_refuses_others(stack, admin, ana):
    hers = ana.add("note")
    bound = admin.new_key("read", userId="ana").unscoped()
    assert bound.listed() == bound.listed(agentId="any") == [hers]
    assert bound.get("/v1/memory", 403, userId="ben")["code"] == "forbidden"
    bound.get("/v1/memory", 404, workspaceId=stack.new_workspace().scope["workspaceId"])


def test_a_key_that_only_writes_reads_nothing_back(admin, ana):
    writer, entry = admin.new_key("write").within(userId="ana"), ana.add("private", type="message", runId="r")
    assert writer.post("/v1/memory", content="its own")["content"] == "its own"
    replies = [writer.post(f"/v1/memory/{entry}/{step}") for step in ("confirm", "restore", "promote")]
    assert [reply["content"] for reply in replies] == [None] * 3


def test_a_workspace_must_be_named(admin, ana):
    memory = ana.add("note")
    for path in ("/v1/memory", f"/v1/memory/{memory}"):
        assert "workspaceId" in admin.unscoped().get(path, 400)["detail"]


def test_an_admin_key_cannot_be_bound(admin):
    assert "admin" in admin.post("/v1/keys", 400, name="k", capabilities=["admin"])["detail"]


def test_keys_are_stored_hashed_and_listed_without_secrets(stack):
    tenant = stack.new_tenant().unscoped()
    made = tenant.post("/v1/keys", 201, name="reader", capabilities=["read"], userId="ana")
    _, listed = tenant.pages("/v1/keys", "keys", limit=1)
    assert (listed["id"], listed["capabilities"], listed["userId"]) == (made["id"], ["read"], "ana")
    assert made["key"] not in str(listed) and stack.tables_holding(made["key"]) == []


def test_the_operator_issues_further_admin_keys(stack):
    tenant = stack.operator.post("/v1/tenants", 201, name="Acme")
    first, second = (
        replace(stack.operator, key=reply["apiKey"])
        for reply in (tenant, stack.operator.post(f"/v1/tenants/{tenant['id']}/keys", 201))
    )
    workspace = first.post("/v1/workspaces", 201, name="support")
    assert second.pages("/v1/workspaces", "workspaces") == [workspace]
    assert tenant["id"] in [row["id"] for row in stack.operator.pages("/v1/tenants", "tenants")]


def test_a_revoked_key_is_refused_by_every_service(admin):
    made = admin.post("/v1/keys", 201, name="leaked", capabilities=["read"])
    reader, paths = replace(admin, key=made["key"]), ("/v1/memory", "/v1/memory/changesets")
    assert [reader.request("GET", path).status_code for path in paths] == [200, 200]
    admin.unscoped().delete(f"/v1/keys/{made['id']}", 204)
    eventually(lambda: [reader.request("GET", path).status_code for path in paths] == [401, 401], 5)


def test_a_key_expires_even_while_it_is_cached(stack, admin):
    far = datetime(2999, 1, 1, tzinfo=UTC)
    admin.new_key("read", expiresAt=far.isoformat()).get("/v1/memory", 200)
    made = admin.post("/v1/keys", 201, name="brief", capabilities=["read"], expiresAt=far.isoformat())
    reader = replace(admin, key=made["key"])
    with stack.database() as database:  # the API would refuse so near a time, if the request were slow to arrive
        expiry = datetime.now(UTC) + timedelta(seconds=1)
        bring_forward = "update memory.keys set expires_at = %s where id = %s and expires_at = %s"
        assert database.execute(bring_forward, [expiry, made["id"], far]).rowcount == 1
    assert reader.request("GET", "/v1/memory").status_code == 200 or datetime.now(UTC) >= expiry
    time.sleep(max(0, expiry.timestamp() - time.time()))
    assert "expired" in reader.get("/v1/memory", 401)["detail"]


def test_a_rate_limit_counts_across_services(admin):
    reader = admin.new_key("read", requestsPerMinute=4)
    replies = [reader.request("GET", path) for path in ("/v1/memory", "/v1/memory/changesets") * 3]
    assert [reply.status_code for reply in replies] == [200] * 4 + [429] * 2
    assert replies[-1].headers["Retry-After"] == "15"
