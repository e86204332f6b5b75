"""The feed and webhooks as a caller meets them."""

import time
from contextlib import contextmanager
from dataclasses import replace
from uuid import uuid4

import grpc
import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from memoranda.v1.feed_pb2 import CHANGE_ACTION_CREATE, WatchChangesRequest
from memoranda.v1.feed_pb2_grpc import FeedServiceStub
from memoranda.v1.resources_pb2 import Scope
from memoranda_common.rpc.servicer import READMIT_SECONDS
from tests.support.residue import marker
from tests.support.waiting import eventually

HOOKS = "/v1/webhooks"


@contextmanager
def watching(stack, caller, **fields):
    scope = Scope(workspace_id=caller.scope["workspaceId"], user_id=caller.scope.get("userId"))
    with grpc.insecure_channel(stack.credentials["grpc"]["feed"], [("grpc.enable_http_proxy", 0)]) as channel:
        metadata = [("authorization", f"Bearer {caller.key}")]
        yield FeedServiceStub(channel).WatchChanges(
            WatchChangesRequest(scope=scope, **fields), metadata=metadata, timeout=120
        )


def test_every_action_reaches_a_webhook_as_its_feed_row(admin, receiver):
    hook, word = admin.post(HOOKS, 201, url=receiver.url), marker()
    user = admin.within(userId=word)
    memory = user.add(f"Likes {word}", tags=[word])
    user.put(f"/v1/memory/{memory}", content=f"Loves {word}")
    user.post(f"/v1/memory/{memory}/share", visibility="workspace")
    user.erase(memory)
    user.post(f"/v1/memory/{user.add('I take tea', type='message', runId='r')}/promote")
    admin.unscoped().put(f"/v1/workspaces/{admin.scope['workspaceId']}/policy", relevanceFloor=0.3)
    rows = admin.changes()
    assert {row["action"] for row in rows} == {"create", "update", "share", "delete", "promote", "policy_change"}
    eventually(lambda: len(receiver.received) == len(rows))
    events = [Webhook(hook["secret"]).verify(sent.body, sent.headers) for sent in receiver.received]
    assert sorted(events, key=lambda event: int(event["data"]["seq"])) == [
        {"type": f"memory.{row['action']}", "timestamp": row["createdAt"], "data": row} for row in rows
    ]
    assert word not in str(events)
    log = f"{HOOKS}/{hook['id']}/deliveries"
    eventually(lambda: {delivery["status"] for delivery in admin.pages(log, "deliveries")} == {"delivered"})
    assert [delivery["id"] for delivery in admin.pages(log, "deliveries", limit=2)] == [row["id"] for row in rows]
    assert admin.changes(since=rows[2]["createdAt"]) == rows[2:]


def test_a_share_to_the_tenant_is_also_a_tenant_level_row(stack):
    admin = stack.new_tenant()
    ana = admin.new_key("read", "write").within(userId="ana")
    memory = ana.add("Deploys are on Tuesdays")
    admin.within(userId="ana").post(f"/v1/memory/{memory}/share", visibility="tenant")
    rows = admin.unscoped().get("/v1/tenant/changesets", memoryId=memory)["rows"]
    assert [(row["action"], row["workspaceId"]) for row in rows] == [("promote", None)]
    assert [row["action"] for row in admin.changes()] == ["create", "share"]
    ana.unscoped().get("/v1/tenant/changesets", 403)


def test_both_secrets_sign_during_a_rotation(admin, ana, receiver):
    def signers():
        before = len(receiver.received)
        ana.add(marker())
        (sent,) = eventually(lambda: receiver.received[before:])
        return [verifies(secret, sent) for secret in secrets]

    def verifies(secret, sent):
        try:
            return bool(Webhook(secret).verify(sent.body, sent.headers))
        except WebhookVerificationError:
            return False

    hook = admin.post(HOOKS, url=receiver.url)
    secrets = [hook["secret"], admin.post(f"{HOOKS}/{hook['id']}/rotate")["secret"]]
    assert signers() == [True, True]
    secrets.append(admin.post(f"{HOOKS}/{hook['id']}/rotate", overlapSeconds=0)["secret"])
    assert signers() == [False, False, True]


def test_a_repeated_creation_makes_one_webhook_and_hides_its_secret(admin, receiver):
    request = {"url": receiver.url, "actions": ["delete", "CREATE", "delete"], "headers": {"Idempotency-Key": marker()}}
    first, repeat = (admin.post(HOOKS, 201, **request) for _ in range(2))
    assert repeat == {"id": first["id"], "secret": None}
    assert [(hook["url"], hook["actions"]) for hook in admin.pages(HOOKS, "webhooks")] == [
        (receiver.url, ["create", "delete"])
    ]


def test_only_its_own_admin_reaches_a_webhook(stack, admin, app, receiver):
    hook = admin.post(HOOKS, url=receiver.url)["id"]
    stranger = stack.new_tenant().unscoped()
    for caller, status in ((app, 403), (admin.new_workspace(), 404), (stranger, 404)):
        caller.get(f"{HOOKS}/{hook}/deliveries", status)
        caller.post(f"{HOOKS}/{hook}/rotate", status)
        caller.delete(f"{HOOKS}/{hook}", status)
    assert stranger.pages(HOOKS, "webhooks") == []
    assert hook in [listed["id"] for listed in admin.unscoped().pages(HOOKS, "webhooks")]
    admin.unscoped().delete(f"{HOOKS}/{hook}", 204)
    assert admin.pages(HOOKS, "webhooks") == []
    admin.within(workspaceId=str(uuid4())).post(HOOKS, 404, url=receiver.url)


def test_a_url_that_could_not_be_sent_to_is_refused(admin, receiver):
    port = receiver.port
    for url in (
        "",
        "/in",
        "http://",
        "http://[::1",
        "http://127.0.0.1:99999/",
        f"ftp://127.0.0.1:{port}/",
        f"http://127.1:{port}/",
        f"{receiver.url}\r\nHost: other",
    ):
        assert admin.post(HOOKS, 400, url=url)["detail"].startswith("url ")
    assert admin.pages(HOOKS, "webhooks") == []


def test_a_watch_resumes_from_a_cursor_and_follows_what_its_user_may_see(stack, ana, ben):
    earlier = ana.add_batch({"content": f"note {n}"} for n in range(3))
    with watching(stack, ana, cursor=ana.changes()[0]["seq"], action=CHANGE_ACTION_CREATE) as changes:
        assert [next(changes).memory_id for _ in range(2)] == earlier[1:]
        ben.add("Ben's note")
        ana.put(f"/v1/memory/{earlier[0]}", content="changed")
        later = ana.add("one more")
        assert next(changes).memory_id == later


def test_a_watch_spends_none_of_its_rate_limit_and_ends_with_its_key(stack, admin):
    key = admin.post("/v1/keys", name="mirror", capabilities=["read"], requestsPerMinute=1)
    admin.add("a note")
    with watching(stack, replace(admin, key=key["key"])) as changes:
        next(changes)
        time.sleep(READMIT_SECONDS + 0.3)
        later = admin.add("another")
        assert next(changes).memory_id == later
        admin.unscoped().delete(f"/v1/keys/{key['id']}", 204)
        with pytest.raises(grpc.RpcError) as ended:
            next(changes)
    assert ended.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_deleting_a_workspace_tells_its_mirrors_and_removes_its_webhooks(stack, admin, ana, receiver):
    workspace, path = admin.scope["workspaceId"], marker()
    admin.post(HOOKS, url=f"{receiver.url}/{path}")
    ana.add("a note")
    admin.await_erasure(admin.unscoped().delete(f"/v1/workspaces/{workspace}", 202))
    notice = eventually(lambda: next((sent.row for sent in receiver.received if not sent.row["memoryId"]), None))
    assert (notice["action"], notice["reason"], notice["workspaceId"]) == ("delete", "workspace_deleted", workspace)
    tenant_rows = admin.unscoped().pages("/v1/tenant/changesets", "rows", action="delete")
    assert {"workspace_id": workspace} in [row["newValues"] for row in tenant_rows]
    eventually(lambda: not stack.tables_holding(path))
