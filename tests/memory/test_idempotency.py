from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import grpc
import pytest

from memoranda.v1.transfer_pb2 import ImportMemoriesRequest
from memoranda.v1.transfer_pb2_grpc import TransferServiceStub
from tests.support.residue import marker
from tests.support.waiting import eventually

MESSAGE = {"type": "message", "runId": "r"}  # never deduplicated, so only the key can prevent a second one


@pytest.fixture
def once():
    return {"Idempotency-Key": marker()}


def test_parallel_repeats_get_the_first_answer(ana, once):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: ana.post("/v1/memory", 201, headers=once, content="hi", **MESSAGE), range(8)))
    assert replies == replies[:1] * 8 and ana.listed() == [replies[0]["id"]]


def test_another_request_is_a_mismatch(ana, once):
    memory = ana.post("/v1/memory", 201, headers=once, content="hi")["id"]
    assert ana.post("/v1/memory", 422, headers=once, content="ho")["code"] == "idempotency_mismatch"
    assert ana.post(f"/v1/memory/{memory}/confirm", 422, headers=once)["code"] == "idempotency_mismatch"


def test_keys_are_per_api_key(admin, ana, once):
    other = admin.new_key("write").within(userId="ana")
    assert len({caller.add("hi", headers=once, **MESSAGE) for caller in (ana, other)}) == 2


def test_a_refusal_is_repeated_too(ana, once):
    old = ana.add("old")
    ana.add("new", supersedes=old)
    refusal = ana.post("/v1/memory", 409, headers=once, content="newer", supersedes=old)
    ana.post(f"/v1/memory/{old}/restore")
    assert ana.post("/v1/memory", 409, headers=once, content="newer", supersedes=old) == refusal


def test_a_secret_is_shown_once(stack, admin, once):
    first, again = (admin.post("/v1/keys", 201, headers=once, name="k", capabilities=["read"]) for _ in range(2))
    assert again == {"id": first["id"], "key": None} and stack.tables_holding(first["key"]) == []


def test_records_hold_no_text_and_revive_nothing(stack, app, once):
    word, user = marker(), marker()
    caller = app.within(userId=user)
    memory = caller.add(word, headers=once, tags=[word])
    assert not [table for text in (word, user) for table in stack.tables_holding(text) if "idempotency" in table]
    caller.erase(memory)
    caller.post("/v1/memory", 404, headers=once, content=word, tags=[word])
    assert caller.listed() == []


def test_a_request_that_its_caller_gave_up_can_be_retried(stack, admin):
    line = {"memory": {"id": str(uuid4()), "content": "hi"}}
    request = ImportMemoriesRequest(scope={"workspace_id": admin.scope["workspaceId"]}, items=[line])
    metadata = [("authorization", f"Bearer {admin.key}"), ("idempotency-key", marker())]
    with grpc.insecure_channel(stack.credentials["grpc"]["memory"]) as channel:
        call = TransferServiceStub(channel).ImportMemories
        with stack.database() as db, db.transaction():
            db.execute("select pg_advisory_xact_lock(hashtext('memoranda import'))")
            first = call.future(request, metadata=metadata)
            eventually(lambda: db.execute("select 1 from pg_locks where not granted").fetchone())
            first.cancel()
        eventually(lambda: call.future(request, metadata=metadata).code() == grpc.StatusCode.OK)
    assert admin.listed() == [line["memory"]["id"]]
