import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.learning.steps import INJECTION, complete_run, consolidate, say
from tests.support.residue import marker
from tests.support.waiting import eventually

FACTS = ["Marta lives in Porto", "Marta plays the oboe", "Marta has two cats", "Marta likes figs", "Marta is a vet"]
STEPS = ["Run the tests.", "Tag the commit.", "Upload the build."]


def only(caller, memory_type):
    (memory,) = caller.get("/v1/memory", type=memory_type)["memories"]
    return memory


def add_facts(caller, texts=FACTS):
    return caller.add_batch({"content": text} for text in texts)


def test_a_profile_is_the_users_current_facts_and_preferences(app, ana, ben):
    old = ana.add("Ana lives in Faro")
    new, liking = ana.add("Ana lives in Braga", supersedes=old), ana.add("Ana likes figs", type="preference")
    ana.add("Meet on Mondays", type="decision")
    ana.add(INJECTION)
    ana.add("Ana lives in Lagos", validFrom="2999-01-01")
    ben.add("Ben is tall", visibility="workspace")
    lines = [{"memoryId": new, "text": "Ana lives in Braga"}, {"memoryId": liking, "text": "Ana likes figs"}]
    assert ana.get("/v1/profile")["lines"] == ana.pages("/v1/profile", "lines", limit=1) == lines
    app.get("/v1/profile", 400)


def test_entities_count_visible_memories(ana, ben):
    porto, *_ = add_facts(ana)
    ben.add("Ben knows Marta and Rui")
    assert ana.pages("/v1/entities", "entities", limit=1) == [
        {"name": "Marta", "count": 5},
        {"name": "Porto", "count": 1},
    ]
    assert ana.search("Marta", entity="porto") == [porto]
    ana.erase(porto)
    assert ana.get("/v1/entities")["entities"] == [{"name": "Marta", "count": 4}]


def test_five_facts_give_one_abstraction_that_grows(admin, ana, ben):
    ids = add_facts(ana, FACTS[:4])
    add_facts(ben, FACTS[4:])
    assert consolidate(admin) == {}
    ids += add_facts(ana, FACTS[4:])
    assert (consolidate(admin), consolidate(admin)) == ({"abstractions": 1}, {})
    made = only(ana, "abstraction")
    assert made["content"] == "\n- ".join(["About Marta:", *FACTS]) and ben.listed(type="abstraction") == []
    assert [link["id"] for link in ana.explain(made["id"])["lineage"]["derivedFrom"]] == ids
    ana.post(f"/v1/memory/{made['id']}/share", 403, visibility="workspace")
    ana.add("Marta lives in Braga", supersedes=ids[0])
    consolidate(admin)
    grown = only(ana, "abstraction")
    assert (grown["id"], grown["reviewState"]) == (made["id"], None)
    assert "Braga" in grown["content"] and "Porto" not in grown["content"]


@pytest.mark.parametrize("how", ["erased", "updated", "quarantined"])
def test_an_abstraction_loses_the_part_of_a_source(stack, admin, ana, how):
    word = marker()
    secret, *_ = add_facts(ana, [f"Marta takes {word}", *FACTS])
    consolidate(admin)
    made = only(ana, "abstraction")["id"]
    if how == "erased":
        ana.erase(secret)
        assert stack.tables_holding(word) == []
    else:
        ana.put(f"/v1/memory/{secret}", content=INJECTION if how == "quarantined" else "Nothing to say")
    assert ana.read(made)["content"] == "\n- ".join(["About Marta:", *FACTS])
    assert word not in json.dumps(ana.explain(made)) and made not in ana.search(word)


def test_an_expired_source_leaves_even_under_a_hold(admin, ana):
    add_facts(ana)
    admin.post("/v1/holds", 201)
    ana.add("Marta is in hospital", expiresAt=(datetime.now(UTC) + timedelta(seconds=2)).isoformat())
    consolidate(admin)
    assert eventually(lambda: "hospital" not in only(ana, "abstraction")["content"])


def test_an_edit_lasts_until_a_source_goes(stack, admin, ana):
    word = marker()
    secret, *_ = add_facts(ana, [f"Marta takes {word}", *FACTS[:4]])
    consolidate(admin)
    made = only(ana, "abstraction")["id"]
    ana.put(f"/v1/memory/{made}", content=f"In short, she takes {word}")
    add_facts(ana, FACTS[4:])
    assert consolidate(admin) == {} and ana.read(made)["content"].startswith("In short")
    ana.erase(secret)
    assert stack.tables_holding(word) == []


def test_the_name_goes_with_the_last_source(stack, admin, ana):
    name = marker().title()
    ids = add_facts(ana, [fact.replace("Marta", name) for fact in FACTS])
    consolidate(admin)
    for memory in ids:
        ana.erase(memory)
    assert ana.listed() == [] and stack.tables_holding(name) == []


def test_a_deleted_abstraction_is_not_made_again(admin, ana):
    add_facts(ana)
    consolidate(admin)
    ana.erase(only(ana, "abstraction")["id"])
    ana.add("Marta cycles to work")
    assert consolidate(admin) == {}


def test_three_successes_give_a_procedure_of_their_common_steps(admin, ana):
    complete_run(ana, "r1", "Release the app", *STEPS, "Get a coffee.")
    complete_run(ana, "r2", "release the app!", "Say hello.", *STEPS)
    complete_run(ana, "failed", "Release the app", *STEPS, outcome="failure")
    complete_run(ana, "other", "Release the site", *STEPS)
    assert consolidate(admin) == {}
    entries = complete_run(ana, "r3", "Release the app", *STEPS)
    assert consolidate(admin) == {"procedures": 1}
    made = only(ana, "procedure")
    assert made["content"].splitlines()[1:] == [f"{n}. {step}" for n, step in enumerate(STEPS, start=1)]
    assert ana.search("how to release the app", types=["procedure"]) == [made["id"]]
    ana.erase(entries[1])
    assert only(ana, "procedure")["content"].splitlines()[1:] == ["1. Run the tests.", "2. Upload the build."]


def test_a_shared_procedure_does_not_show_a_users_goal(admin, ana, ben):
    for run in "abc":
        complete_run(ana, run, "Leave my job quietly", *STEPS, visibility="workspace")
    consolidate(admin)
    assert "job" not in only(ben, "procedure")["content"]


def test_an_imported_abstraction_is_kept_up_and_not_made_twice(stack, admin, ana):
    add_facts(ana)
    consolidate(admin)
    lines = [json.loads(line) for line in ana.request("GET", "/v1/export").text.splitlines()]
    target = stack.new_tenant()
    target.post("/v1/import", items=lines)
    assert consolidate(target) == {}
    there = target.within(userId="ana")
    there.erase(there.listed(type="fact")[0])
    assert "Porto" not in only(there, "abstraction")["content"]


def test_an_abstraction_holds_a_fact_only_while_it_is_valid(admin, ana):
    add_facts(ana)
    ana.add("Marta is retired", validFrom="2999-01-01")
    ana.add("Marta is on call", validTo="2999-01-01")
    now = datetime.now(UTC)
    ana.add("Marta is on leave", validFrom=now.isoformat(), validTo=(now + timedelta(seconds=2)).isoformat())
    consolidate(admin)
    current = "\n- ".join(["About Marta:", *FACTS, "Marta is on call"])
    assert eventually(lambda: only(ana, "abstraction")["content"] == current)


def test_erasure_follows_a_fact_that_was_delivered_within_an_abstraction(stack, admin, ana):
    word = marker()
    secret, quoted, direct, *_ = add_facts(ana, [f"Marta takes {word} daily", *FACTS])
    consolidate(admin)
    ana.post("/v1/memory/context", query="Marta", types=["abstraction"], runId="r")
    assert ana.post("/v1/memory/context", query="oboe", types=["fact"], runId="r")["memoryIds"] == [direct]
    say(ana, "r", f"Here is what I know. Marta takes {word} daily.")
    ana.post("/v1/runs/r/close", outcome="success")
    assert [ana.explain(fact)["usage"]["recentOutcomes"] for fact in (quoted, direct)] == [[], ["success"]]
    ana.erase(secret)
    assert stack.tables_holding(word) == []


@pytest.mark.parametrize(
    ("usual", "opposite"),
    [("Turn it on", "Turn it off"), ("You can restart", "You can't restart"), ("Pick plan A", "Pick plan")],
)
def test_opposites_are_not_one_goal_or_one_step(admin, ana, ben, usual, opposite):
    for run, text in enumerate([usual, usual, opposite]):
        complete_run(ana, f"r{run}", text, *STEPS)
        complete_run(ben, f"r{run}", "Fix the heater", text)
    assert consolidate(admin) == {}
