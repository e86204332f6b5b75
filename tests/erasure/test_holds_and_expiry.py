from dataclasses import replace
from datetime import UTC, datetime, timedelta

from tests.support.residue import marker
from tests.support.waiting import eventually


def test_a_hold_on_a_user_blocks_whatever_touches_them(stack):
    admin, user = stack.new_tenant(), marker()
    held, ben = admin.within(userId=user, agentId="bot"), admin.within(userId="ben")
    memory, his = held.add("under dispute"), ben.add("his")
    hold = admin.post("/v1/holds", 201, userId=user)
    refusals = [
        held.erase(memory, 409),
        held.post("/v1/erasures", 409),
        admin.post("/v1/erasures", 409, agentId="bot"),
        admin.unscoped().post("/v1/erasures", 409, userId=user),
        admin.unscoped().delete(f"/v1/workspaces/{admin.scope['workspaceId']}", 409),
    ]
    assert {refusal["code"] for refusal in refusals} == {"blocked"}
    assert held.get(f"/v1/memory/{memory}/erasure")["status"] == "none"
    assert not [table for table in stack.tables_holding(user) if table.startswith("erasure.")]
    ben.erase(his)
    assert [admin.get("/v1/holds", **whose)["holds"] for whose in ({}, {"userId": "ben"})] == [[hold], []]
    stack.admin.delete(f"/v1/holds/{hold['id']}", 404)
    admin.unscoped().delete(f"/v1/holds/{hold['id']}", 204)
    admin.unscoped().delete(f"/v1/holds/{hold['id']}", 404)
    held.erase(memory)


def test_a_hold_on_a_workspace_blocks_only_there(stack):
    tenant = stack.operator.post("/v1/tenants", name="held")
    admin = replace(stack.admin, key=tenant["apiKey"]).new_workspace()
    elsewhere = admin.new_workspace().within(userId="ana")
    memory = admin.add("under dispute")
    elsewhere.add("free to go")
    admin.post("/v1/holds", 400, agentId="bot")
    admin.post("/v1/holds", 201)
    admin.erase(memory, 409)
    stack.operator.delete(f"/v1/tenants/{tenant['id']}", 409)
    assert admin.await_erasure(admin.unscoped().post("/v1/erasures", 202, userId="ana"))["erased"] == 1


def test_what_expires_under_a_hold_is_hidden_but_kept(stack, admin, ana, ben):
    hers, his = marker(), marker()
    hold = admin.post("/v1/holds", userId="ana")
    soon = (datetime.now(UTC) + timedelta(seconds=1)).isoformat()
    held, free = ana.add(hers, expiresAt=soon), ben.add(his, expiresAt=soon)
    eventually(lambda: ben.get(f"/v1/memory/{free}/erasure")["status"] == "complete")
    ana.read(held, 404)
    assert stack.tables_holding(his) == [] and stack.tables_holding(hers) == ["memory.memories"]
    assert [row["reason"] for row in ben.changes(action="delete")] == ["expired"]
    admin.delete(f"/v1/holds/{hold['id']}")
    eventually(lambda: not stack.tables_holding(hers))


def test_retention_goes_by_when_the_server_received_it(stack, admin, ana):
    run = marker()
    old = ana.add("Said long ago", type="message", runId=run)
    young = ana.add("Happened long ago", occurredAt="2001-01-01")
    with stack.database() as database:
        database.execute("update memory.memories set received_at = now() - interval '31 days' where id = %s", [old])
        database.execute("update memory.runs set created_at = now() - interval '31 days' where run_id = %s", [run])
    admin.unscoped().put(f"/v1/workspaces/{admin.scope['workspaceId']}/policy", retentionDays=30)
    eventually(lambda: ana.listed() == [young])
    assert stack.tables_holding(run) == []
