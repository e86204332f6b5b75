from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.learning.steps import INJECTION, consolidate, contradictions, say

MONDAY, WEDNESDAY, FRIDAY = (f"The review is held on {day}" for day in ("Mondays", "Wednesdays", "Fridays"))


def decide(caller, *texts, **fields):
    return caller.add_batch({"content": text, "type": "decision", **fields} for text in texts)


def test_decisions_form_a_line_by_valid_from(admin, ana):
    last = ana.add(FRIDAY, type="decision", validFrom="2024-03-01")
    first = ana.add(MONDAY, type="decision", validFrom="2024-01-01")
    middle = ana.add(WEDNESDAY, type="decision", validFrom="2024-02-01")
    assert (consolidate(admin), consolidate(admin)) == ({"superseded": 2}, {})
    explained = ana.explain(first)
    assert [link["id"] for link in explained["lineage"]["chain"]] == [first, middle, last]
    assert (explained["history"][-1]["action"], explained["history"][-1]["actor"]) == ("SUPERSEDE", "system")
    assert ana.listed(asOf="2024-02-15") == [middle] and ana.search("review") == [last]


def test_a_decision_that_returns_to_an_earlier_value_stands(admin, ana):
    *_, again = decide(ana, MONDAY, WEDNESDAY, f"{MONDAY}.")
    consolidate(admin)
    assert ana.listed() == [again]


def test_a_later_pass_finds_what_an_earlier_one_filed(admin, ana):
    decide(ana, "The portal uses Redis")
    consolidate(admin)
    (new,) = decide(ana, "The portal uses NATS instead of Redis")
    assert consolidate(admin) == {"superseded": 1} and ana.listed() == [new]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ({"type": "fact"}, {"type": "fact"}),
        ({"type": "correction"}, {"type": "correction"}),
        ({"type": "correction"}, {}),
        ({}, {"validTo": "2999-01-01"}),
        ({"validFrom": "2024-01-01"}, {"validFrom": "2024-01-01"}),
        ({"tags": ["acme"]}, {"tags": ["globex"]}),
        ({"tags": ["meetings", "acme"]}, {"tags": ["meetings", "globex"]}),
    ],
)
def test_a_conflict_that_nothing_settles_stays_open(admin, ana, ben, earlier, later):
    pair = [*decide(ana, MONDAY, **earlier), *decide(ana, FRIDAY, **later)]
    assert consolidate(admin) == {"contradictions": 1}
    assert ana.listed() == pair and contradictions(ana) == contradictions(admin) == [pair] and contradictions(ben) == []
    assert ana.explain(pair[0])["trust"]["contradictionRisk"] > 0


def test_only_memories_with_the_same_owner_and_visibility_meet(admin, app, ana, ben):
    decide(ana, MONDAY)
    decide(ana, WEDNESDAY, visibility="workspace")
    decide(ben, FRIDAY, visibility="workspace")
    decide(app, MONDAY)
    assert consolidate(admin) == {}


def test_a_curator_bound_to_a_user_consolidates_no_one_else(admin, ana, ben):
    decide(ana, MONDAY, FRIDAY)
    his = decide(ben, MONDAY, FRIDAY)
    ana.post("/v1/memory/consolidate", 403)
    assert consolidate(admin.new_key("curate", userId="ana")) == {"superseded": 1} and ben.listed() == his


def test_messages_and_quarantined_memories_are_left_alone(admin, ana):
    say(ana, "r", "Thank you.", "Thank you.")
    decide(ana, MONDAY)
    decide(ana, FRIDAY, tags=[INJECTION])
    assert consolidate(admin) == {}


def test_a_restored_memory_is_not_retired_again_by_what_was_there(admin, ana):
    first, _, last = decide(ana, MONDAY, WEDNESDAY, FRIDAY)
    consolidate(admin)
    ana.post(f"/v1/memory/{first}/restore")
    assert consolidate(admin) == {} and ana.listed() == [first, last]
    newer = decide(ana, "The review is held on Sundays")
    assert consolidate(admin) == {"superseded": 2} and ana.listed() == newer


def test_restatements_are_merged_and_erased_together(admin, ana):
    older, newer = ana.add("Ana likes green tea"), ana.add("Ana enjoys green tea.")
    assert consolidate(admin) == {"merged": 1} and ana.read(older)["supersededBy"] == newer
    ana.erase(newer)
    ana.read(older, 404)


def test_a_merge_loses_no_tag_and_no_time(admin, ana):
    tagged, _ = ana.add("The gate sticks", tags=["garden"]), ana.add("The gate sticks.")
    lasting, _ = ana.add("The roof leaks"), ana.add("The roof leaks.", expiresAt="2999-01-01")
    apart = [ana.add("The bell is broken", metadata={"flat": flat}) for flat in (1, 2)]
    assert consolidate(admin) == {"merged": 2} and ana.listed() == [tagged, lasting, *apart]


def test_a_contradiction_closes_when_a_side_changes_or_is_dismissed(admin, ana):
    one, other = decide(ana, MONDAY, FRIDAY, type="correction")
    consolidate(admin)
    ana.put(f"/v1/memory/{other}", content=WEDNESDAY)
    assert contradictions(ana) == [] and consolidate(admin) == {"contradictions": 1}
    path = f"/v1/contradictions/{ana.explain(one)['contradictions'][0]['id']}/dismiss"
    ana.post(path, 403)
    admin.new_workspace().post(path, 404)
    admin.post(path)
    assert consolidate(admin) == {} and contradictions(ana) == [] and ana.listed() == [one, other]


def test_passes_side_by_side_take_each_step_once(admin, ana):
    decide(ana, *(f"Job {job} is retried {times} times" for times in (3, 5) for job in range(140)))
    with ThreadPoolExecutor() as pool:
        passes = list(pool.map(consolidate, [admin] * 3))
    assert sum(done.get("superseded", 0) for done in passes) == len(ana.listed()) == 140


def test_a_backdated_correction_overrules_only_a_decision_with_no_start_of_its_own(admin, ana, ben):
    decide(ana, MONDAY)
    decide(ben, MONDAY, validFrom="2024-06-01")
    hers, _ = (decide(user, FRIDAY, type="correction", validFrom="2024-01-01") for user in (ana, ben))
    assert consolidate(admin) == {"superseded": 1, "contradictions": 1}
    assert ana.listed() == hers and len(ben.listed()) == 2


def test_a_merge_keeps_the_surer_and_the_one_that_already_holds(admin, ana):
    sure, _ = ana.add("The gate sticks"), ana.add("The gate sticks.", confidence=0.1)
    holding, _ = ana.add("The roof leaks"), ana.add("The roof leaks.", validFrom="2999-01-01")
    assert consolidate(admin) == {"merged": 2} and ana.listed() == [sure, holding]


def test_today_on_two_days_is_two_things(admin, ana):
    for day, time in (("2024-01-01", "3 pm"), ("2024-01-02", "5 pm")):
        ana.add("I ran 5 km today", validFrom=day)
        ana.add(f"The meeting is at {time} today", type="decision", validFrom=day)
    assert consolidate(admin) == {}


def test_a_decision_whose_successor_was_erased_yields_to_a_later_one(admin, ana):
    (first,) = decide(ana, MONDAY)
    second = ana.add(WEDNESDAY, type="decision", supersedes=first)
    last = decide(ana, FRIDAY)
    ana.erase(second)
    assert consolidate(admin) == {"superseded": 1} and ana.listed() == last
