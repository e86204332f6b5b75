from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from uuid import uuid4

from tests.support.residue import marker
from tests.support.waiting import eventually


def status(caller, memory):
    return caller.get(f"/v1/memory/{memory}/erasure")["status"]


def test_a_delete_is_final_and_certified(ana):
    memory = ana.add("Ana keeps bees")
    assert status(ana, memory) == "none"
    ana.erase(memory)
    ana.read(memory, 404)
    ana.erase(memory, 404)
    assert ana.listed() == ana.search("bees") == []
    erasure = ana.get(f"/v1/memory/{memory}/erasure")
    assert (erasure["status"], erasure["attempts"]) == ("complete", 0) and erasure["erasedAt"]
    job = ana.get(f"/v1/erasures/{erasure['erasureId']}")
    assert job["erased"] == 1 and memory in job["certificate"]["scope"]
    postgres, qdrant = job["certificate"]["checks"]
    assert (postgres["store"], postgres["found"], qdrant["store"], qdrant["found"]) == ("postgres", 0, "qdrant", 0)
    assert "memory.history" in postgres["checked"]
    assert ana.add("Ana keeps bees") != memory


def test_who_may_delete_and_who_may_know(stack, admin, app, ana, ben):
    private, shared = ana.add("hers"), ana.add("for all", visibility="workspace")
    ben.erase(private, 404)
    assert ben.erase(shared, 403)["code"] == "policy_denied"
    assert admin.new_key("read", "write").within(userId="ana").erase(private, 403)["code"] == "forbidden"
    stack.new_tenant().erase(private, 404)
    ana.erase(private)
    admin.erase(shared)
    assert [status(caller, private) for caller in (ana, app, ben)] == ["complete", "complete", "none"]
    assert status(ben, shared) == "complete"
    assert status(stack.new_workspace(), shared) == status(ana, uuid4()) == "none"


def test_only_an_admin_with_no_workspace_deletes_a_tenant_wide_memory(stack):
    admin = stack.new_tenant()
    rule, local = admin.add("Write in English", visibility="tenant"), admin.add("Deploy on Tuesdays")
    assert admin.erase(rule, 403)["code"] == "policy_denied"
    admin.unscoped().erase(local, 400)
    admin.unscoped().erase(rule)
    assert admin.listed() == [local] and status(admin.unscoped(), rule) == "complete"


def test_deleting_a_successor_mends_the_line(ana):
    first = ana.add("Lives in Oslo")
    second = ana.add("Lives in Bergen", supersedes=first)
    third = ana.add("Lives in Tromsø", supersedes=second)
    ana.erase(second)
    assert ana.read(first)["supersededBy"] == third
    ana.erase(third)
    assert ana.read(first)["validTo"] is None and ana.search("Oslo") == [first]


def test_a_cascade_erases_ones_own_dependents_at_any_depth_and_flags_the_rest(ana, ben):
    root = ana.add("Deploys are on Tuesdays", visibility="workspace")
    his = ben.add("Keep Tuesdays free", derivedFrom=[root], visibility="workspace")
    hers = ana.add("Ben is busy on Tuesdays", derivedFrom=[his])
    ana.erase(root, cascade="erase")
    assert ana.listed() == [his] and status(ana, hers) == "complete"
    assert ben.read(his)["reviewState"] == "stale"
    assert [link["redacted"] for link in ben.explain(his)["lineage"]["derivedFrom"]] == [True]
    (row,) = ana.changes(memoryId=root, action="delete")
    assert (row["newValues"]["dependents_flagged"], row["newValues"]["dependents_flagged_ids"]) == ("1", his)


def test_the_same_sentence_leaves_its_run_and_no_other(stack, ana, ben):
    old, new = (f"The locker word is {marker()}" for _ in range(2))
    echo = ana.add(f"Noted: {old.lower()}. Anything else?", type="message", runId="r")
    revised = ana.add(f"{new}!", type="message", runId="r")
    ana.put(f"/v1/memory/{revised}", content="Never mind")
    fact = ana.add(old, runId="r")
    ana.put(f"/v1/memory/{fact}", content=new)
    ana.erase(fact)
    assert ana.read(echo)["content"] == "Noted: [erased]. Anything else?"
    assert stack.tables_holding(old.split()[-1]) == stack.tables_holding(new.split()[-1]) == []

    elsewhere, his = ana.add(old, type="message", runId="other"), ben.add(old, type="message", runId="r")
    ana.erase(ana.add(old, runId="r"))
    assert ana.read(elsewhere)["content"] == ben.read(his)["content"] == old


def test_one_of_many_equal_deletes_wins(stack, ana):
    memory = ana.add("contested")
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda _: ana.request("DELETE", f"/v1/memory/{memory}").status_code, range(8))
        statuses = list(replies)
    assert statuses.count(204) == 1 and set(statuses) <= {202, 204, 404}
    assert len(ana.changes(memoryId=memory, action="delete")) == 1


def test_a_revoked_key_is_refused_by_every_service(stack, admin):
    made = admin.post("/v1/keys", name="leaked", capabilities=["read"])
    leaked = replace(admin, key=made["key"])
    paths = ["/v1/memory", "/v1/memory/changesets", f"/v1/memory/{uuid4()}/erasure"]
    assert [leaked.request("GET", path).status_code for path in paths] == [200] * 3
    stack.new_tenant().unscoped().delete(f"/v1/keys/{made['id']}", 404)
    admin.unscoped().delete(f"/v1/keys/{made['id']}", 204)
    eventually(lambda: [leaked.request("GET", path).status_code for path in paths] == [401] * 3)
    admin.unscoped().delete(f"/v1/keys/{made['id']}", 404)


def test_a_held_users_message_keeps_the_sentence(admin, ana, ben):
    fact = ana.add("The launch is on Friday", visibility="workspace")
    echoes = {}
    for user in ("ben", "cy"):
        reader = ben.within(userId=user)
        assert fact in reader.post("/v1/memory/context", query="launch", runId="r")["memoryIds"]
        echoes[user] = reader.add("The launch is on Friday.", type="message", runId="r")
    admin.post("/v1/holds", userId="ben")
    ana.erase(fact)
    assert [admin.read(echo)["content"] for echo in echoes.values()] == ["The launch is on Friday.", "[erased]"]


def test_a_procedure_goes_with_a_step_that_another_of_its_sources_repeats(stack, admin, ana):
    word = marker()
    for run in ("a", "b", "c"):
        ana.post("/v1/runs", runId=run, goal="Renew the certificate")
        step = ana.add("Open the vault first.", type="message", runId=run)
        other = ana.add(f"Open the vault first. Then type {word} twice.", type="message", runId=run)
        ana.add("Lock the door afterwards.", type="message", runId=run)
        ana.post(f"/v1/runs/{run}/close", outcome="success")
    assert admin.post("/v1/memory/consolidate")["procedures"] == 1
    (procedure,) = ana.listed(type="procedure")
    ana.erase(step, 204, cascade="erase")
    ana.read(procedure, 404)
    assert ana.read(other)["content"].startswith("[erased]")
