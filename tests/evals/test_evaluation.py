from uuid import uuid4

import pytest

from tests.support.waiting import eventually

RUN = "/v1/memory/evals/run"
MEANS = ["hitRate", "recallAtK", "precisionAtK", "mrr", "ndcgAtK"]
UNRELATED = {"query": "boiling point of nitrogen", "abstain": True}


@pytest.fixture
def facts(ana):
    return ana.add_batch({"content": text} for text in ("Rui plays the oboe", "Rui owns a canoe", "Taxes are due"))


def test_a_run_reports_every_metric(ana, facts):
    oboe, canoe, taxes = facts
    cases = [
        {"query": "Rui oboe", "expectedIds": [canoe.upper(), canoe, taxes], "staleIds": [oboe]},
        {"query": "taxes", "expectedIds": [oboe], "forbiddenIds": [canoe], "staleIds": [canoe]},
        UNRELATED,
        {"query": "taxes", "abstain": True},
    ]
    report = ana.post(RUN, 200, k=4, datasetVersion="v1", cases=cases)
    assert [case["retrievedIds"] for case in report["perCase"]] == [[oboe, canoe], [taxes], [], [taxes]]
    assert [report[mean] for mean in MEANS] == pytest.approx([0.5, 0.25, 0.125, 0.25, 0.1934], abs=1e-4)
    assert report["intervals"]["recallAtK"] == {"low": 0, "high": 0.5}
    rates = ["passed", "forbiddenRate", "staleRate", "abstentionAccuracy", "zeroResultRate", "llmCalls"]
    assert [report[rate] for rate in rates] == [True, 0, 0.5, 0.5, 0.25, 0]
    assert [(case["hit"], case["reciprocalRank"]) for case in report["perCase"][:3]] == [
        (True, 0.5),
        (False, 0),
        (None, None),
    ]
    assert report["perCase"][0]["staleHits"] == [oboe]
    assert 0 < report["latencyMs"]["p50"] <= report["latencyMs"]["p95"] <= report["latencyMs"]["p99"]
    assert report["manifest"]["datasetVersion"] == "v1" and "MiniLM" in report["manifest"]["embedder"]


def test_a_forbidden_id_fails_the_run_only_within_k(ana, facts):
    case = {"query": "Rui oboe", "expectedIds": facts[:1], "forbiddenIds": facts[1:2]}
    within, beyond = ana.post(RUN, k=2, cases=[case]), ana.post(RUN, k=-5, cases=[case])
    assert (within["passed"], within["perCase"][0]["forbiddenHits"]) == (False, facts[1:2])
    assert (beyond["passed"], beyond["manifest"]["k"]) == (True, 1)


def test_a_mean_over_no_cases_is_null(ana):
    report = ana.post(RUN, cases=[UNRELATED])
    assert {report[name] for name in [*MEANS, "forbiddenRate", "staleRate"]} == {None}
    assert report["intervals"] == dict.fromkeys(MEANS)


def test_ids_that_the_subject_cannot_see_are_named_even_for_an_admin(admin, ana, facts):
    unknown = str(uuid4())
    case = {"query": "oboe", "expectedIds": facts[:1], "forbiddenIds": [unknown]}
    assert ana.post(RUN, cases=[case])["perCase"][0]["unreachableIds"] == [unknown]
    (result,) = admin.post(RUN, cases=[case])["perCase"]
    assert (result["retrievedIds"], result["unreachableIds"]) == ([], sorted([facts[0], unknown]))


def test_it_scores_what_context_returns_and_leaves_only_a_meter_reading(admin, ana, facts):
    report = ana.post(RUN, cases=[{"query": "Rui", "expectedIds": facts[:1]}] * 200)
    context = ana.post("/v1/memory/context", query="Rui", tokenBudget=32_000)
    assert {tuple(case["retrievedIds"]) for case in report["perCase"]} == {tuple(context["memoryIds"])}
    assert report["meanContextTokens"] == context["tokens"]
    # The two kinds of counter are written apart, in either order. The context call is the last to add to each.
    usage = eventually(lambda: (usage := ana.explain(facts[0])["usage"])["injected"] and usage)
    assert (usage["count"], usage["injected"]) == (1, 1)
    operations = eventually(lambda: (operations := admin.get("/v1/usage")["operations"])["context"] and operations)
    assert (operations["eval"], operations["context"], operations["search"]) == (1, 1, 0)


def test_the_comparable_key_covers_the_question_and_not_the_settings(admin, ana, ben, facts):
    case = {"query": "oboe", "expectedIds": facts}

    def key(caller=ana, **fields):
        return caller.post(RUN, **{"cases": [case]} | fields)["manifest"]["comparableKey"]

    keys = [key(), key(ben), key(k=3), key(datasetVersion="2"), key(cases=[case | {"staleIds": facts[:1]}])]
    assert len(set(keys)) == len(keys)
    admin.unscoped().put(f"/v1/workspaces/{admin.scope['workspaceId']}/policy", relevanceFloor=0.5)
    bound = admin.new_key("read", userId="ana")
    assert keys[0] == key(bound, k=10) == key(cases=[case | {"expectedIds": facts[::-1]}])


@pytest.mark.parametrize(
    ("case", "field"),
    [
        ({"query": "oboe"}, "cases[1].expectedIds"),
        ({"query": "oboe", "expectedIds": ["7"]}, "cases[1].expectedIds"),
        (UNRELATED | {"expectedIds": ["00000000-0000-4000-8000-000000000000"]}, "cases[1].expectedIds"),
        (UNRELATED | {"query": " "}, "cases[1].query"),
    ],
)
def test_a_bad_case_is_named(ana, case, field):
    assert field in ana.post(RUN, 400, cases=[UNRELATED, case])["detail"]
