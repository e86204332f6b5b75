from urllib.parse import quote

import pytest

from tests.learning.steps import INJECTION, complete_run, say
from tests.support.residue import marker


def test_each_owner_has_a_run_of_their_own(ana, ben):
    complete_run(ana, "r", "Book a table", "I am vegetarian.", speaker="Ana")
    ben.get("/v1/runs/r", 404)
    ben.post("/v1/runs/r/close", 404, outcome="success")
    say(ben, "r", "I want a steak.")
    hers, his = ana.get("/v1/runs/r"), ben.get("/v1/runs/r")
    assert (hers["status"], hers["outcome"], hers["summary"]) == ("closed", "success", "Ana: I am vegetarian.")
    assert (his["status"], his["goal"], his["summary"], his["episodeId"]) == ("open", None, None, None)


@pytest.mark.parametrize("run_id", ["bot::room::7", "a/b", "x+y@example.test", "a b", "50%"])
def test_a_run_id_comes_back_exactly(ana, run_id):
    ana.post("/v1/runs", 201, runId=run_id, goal="Anything")
    assert ana.post(f"/v1/runs/{quote(run_id, safe='')}/close", outcome="unknown")["runId"] == run_id


def test_a_summary_follows_its_entries(ana):
    deleted, updated, _ = complete_run(
        ana, "r", "Plan", "The venue is Sala Verde.", "We start at nine.", "Bring a coat."
    )
    ana.erase(deleted)
    ana.put(f"/v1/memory/{updated}", content=INJECTION)
    say(ana, "r", "This came after the close.")
    assert ana.get("/v1/runs/r")["summary"] == "Bring a coat."


def test_a_summary_holds_only_what_its_reader_can_see(ana):
    nurse, clerk = ana.within(agentId="nurse"), ana.within(agentId="clerk")
    say(nurse, "r", "The test came back positive.", visibility="agent")
    say(clerk, "r", "The invoice is paid.")
    assert clerk.post("/v1/runs/r/close", outcome="success")["summary"] == "The invoice is paid."
    assert "positive" in nurse.get("/v1/runs/r")["summary"]


def test_a_goal_is_screened(admin, ana):
    assert ana.post("/v1/runs", goal="Rotate AKIA" + "J7Q2M4XZ" * 2)["goal"].startswith("Rotate [redacted:")
    held = ana.post("/v1/runs", runId="r", goal=INJECTION)
    assert (held["goal"], held["goalQuarantined"]) == (None, True)
    assert admin.within(userId="ana").get("/v1/runs/r")["goal"] == INJECTION


def test_a_closed_run_keeps_its_goal_and_its_episode(ana):
    complete_run(ana, "r", "First goal", "Hello there.")
    episode = ana.get("/v1/runs/r")["episodeId"]
    ana.post("/v1/runs", 400, runId="r", goal="Second goal")
    again = ana.post("/v1/runs/r/close", outcome="failure")
    assert (again["goal"], again["outcome"], again["episodeId"]) == ("First goal", "failure", episode)


def test_extraction_without_an_llm_is_refused_and_leaves_the_run_open(ana):
    say(ana, "r", "Hello there.")
    assert ana.post("/v1/runs/r/close", 422, outcome="success", extract=True)["code"] == "no_extractor"
    assert ana.get("/v1/runs/r")["status"] == "open"


def test_a_repeated_request_opens_the_same_run(ana):
    headers = {"Idempotency-Key": marker()}
    first, second = (ana.post("/v1/runs", 201, headers=headers, goal="Once only") for _ in range(2))
    assert first == second and first["runId"]


def test_a_promoted_memory_shows_its_episode_to_its_owner_alone(ana, ben):
    (entry,) = complete_run(ana, "r", "Book a table", "No meat for me.", visibility="workspace")
    ben.post(f"/v1/memory/{entry}/promote", 403)
    memory = ana.post(f"/v1/memory/{entry}/promote", 201, type="preference", content="Ana is vegetarian")
    assert (memory["type"], memory["visibility"], memory["userId"]) == ("preference", "workspace", "ana")
    hers, his = ana.explain(memory["id"]), ben.explain(memory["id"])["evidence"]
    assert hers["lineage"]["origin"] == {"runId": "r", "entryId": entry, "episodeId": hers["evidence"]["episodeId"]}
    assert [hers["evidence"][field] for field in ("goal", "summary")] == ["Book a table", "No meat for me."]
    assert (his["redacted"], his["goal"], his["summary"]) == (True, None, None)
    assert [row["memoryId"] for row in ana.changes(action="promote")] == [memory["id"]]


def test_only_an_active_message_is_promoted(ana):
    held, plain = say(ana, "r", INJECTION, "Fine.")
    ana.post(f"/v1/memory/{held}/promote", 409)
    ana.post(f"/v1/memory/{plain}/promote", 400, type="message")
    ana.post(f"/v1/memory/{ana.add('A fact')}/promote", 400)


def test_erasing_a_user_leaves_nothing_of_their_runs(stack, admin, app):
    user, word = marker(), marker()
    caller = app.within(userId=user)
    for run in range(3):
        complete_run(caller, f"{word}-{run}", f"Find {word}", f"Ask for {word}.")
    caller.add_batch({"content": f"{word.title()} has trait {n}"} for n in range(5))
    caller.post("/v1/memory/context", query=word, runId=f"{word}-next", headers={"Idempotency-Key": marker()})
    made = admin.post("/v1/memory/consolidate")
    assert (made["procedures"], made["abstractions"]) == (1, 1)
    admin.await_erasure(caller.post("/v1/erasures", 202))
    assert stack.tables_holding(user) == stack.tables_holding(word) == []


def test_the_evidence_of_a_long_run_holds_the_promoted_entry(ana):
    entries = say(ana, "r", *(f"Line {number}" for number in range(60)))
    promoted = ana.post(f"/v1/memory/{entries[54]}/promote")["id"]
    assert [event["id"] for event in ana.explain(promoted)["evidence"]["events"]] == entries[5:55]
