from uuid import uuid4

from tests.learning.steps import INJECTION, say
from tests.support.waiting import eventually


def context(caller, query, **fields):
    return caller.post("/v1/memory/context", query=query, **fields)


def test_context_is_the_top_of_a_search_within_the_budget(ana, ben):
    ana.add_batch({"content": f"Garden bed {n} is watered every {n + 2} days"} for n in range(30))
    ben.add("Ben's garden bed is watered by hand")
    ana.add(f"The garden is watered. {INJECTION}")
    packed = context(ana, "garden watering", tokenBudget=200)
    assert 1 < len(packed["memoryIds"]) < 30 and packed["tokens"] <= 200
    assert packed["memoryIds"] == ana.search("garden watering", limit=len(packed["memoryIds"]))
    assert "Ben" not in packed["text"] and "Ignore" not in packed["text"]


def test_nothing_relevant_or_no_room_gives_no_text(ana):
    ana.add("The garden is watered daily")
    for empty in (context(ana, "garden", tokenBudget=5), context(ana, "garden", types=["decision"])):
        assert (empty["text"], empty["tokens"], empty["memoryIds"]) == ("", 0, [])


def test_a_stale_memory_is_marked(ana):
    source = ana.add("The boiler is new")
    ana.add("Skip the boiler service", derivedFrom=[source], occurredAt="2024-05-06")
    ana.add("The boiler is old", supersedes=source)
    assert "[2024-05-06, stale] Skip the boiler service" in context(ana, "boiler service")["text"]


def test_feedback_and_outcomes_move_utility_and_count_once(ana, ben):
    used, ignored = ana.add("The kettle is descaled monthly"), ana.add("The kettle is steel")
    receipt = context(ana, "kettle", runId="r")["receiptId"]
    ben.post("/v1/memory/feedback", 404, receiptId=receipt, usedIds=[used])
    ana.post("/v1/memory/feedback", 404, receiptId=str(uuid4()), usedIds=[])
    ana.post("/v1/memory/feedback", 400, receiptId=receipt, usedIds=[str(uuid4())])
    for _ in range(2):
        ana.post("/v1/memory/feedback", 204, receiptId=receipt, usedIds=[used])
        ana.post("/v1/runs/r/close", outcome="success")
    eventually(lambda: ana.explain(ignored)["usage"]["ignored"])
    good, idle = ana.explain(used), ana.explain(ignored)
    counted = ("count", "injected", "used", "ignored", "recentOutcomes")
    assert [good["usage"][field] for field in counted] == [1, 1, 1, 0, ["success"]]
    assert [idle["usage"][field] for field in counted] == [1, 1, 0, 1, ["success"]]
    assert good["trust"]["utility"] > idle["trust"]["utility"]


def test_a_delete_reaches_the_runs_that_the_memory_was_delivered_to(ana):
    memory = ana.add("The safe is behind the painting.")
    context(ana, "where is the safe?", runId="r")
    (answer,) = say(ana, "r", "I looked it up. The safe is behind the painting.")
    ana.erase(memory)
    assert "painting" not in ana.read(answer)["content"]
