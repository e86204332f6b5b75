import numpy as np
import pytest
import pytrec_eval
from hypothesis import given, settings
from hypothesis import strategies as st

from memoranda_evals.metrics import Scores, estimates, score

IDS = st.sampled_from("abcdefghijklmnop")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(IDS, min_size=1, unique=True), st.sets(IDS, min_size=1), st.integers(1, 20))
def test_scores_are_trec_evals(retrieved, expected, k):
    measures = [f"success_{k}", f"recall_{k}", f"P_{k}", "recip_rank", f"ndcg_cut_{k}"]
    judge = pytrec_eval.RelevanceEvaluator({"case": dict.fromkeys(expected, 1)}, measures)
    theirs = judge.evaluate({"case": {memory: -float(rank) for rank, memory in enumerate(retrieved[:k])}})["case"]
    assert score(retrieved, expected, k) == pytest.approx([theirs[measure] for measure in measures])


def test_finding_nothing_scores_zero():
    assert score([], ["a"], 10) == (0, 0, 0, 0, 0)


def test_an_interval_repeats_and_is_as_wide_as_theory_says():
    cases = [Scores(*[float(n < 120)] * 5) for n in range(200)]
    margin = 1.96 * np.sqrt(0.6 * 0.4 / 200)
    assert estimates(cases) == estimates(cases)
    assert estimates(cases)["hit_rate"] == pytest.approx((0.6, 0.6 - margin, 0.6 + margin), abs=0.008)


@pytest.mark.parametrize("count", [1, 3, 7, 200])
def test_an_interval_holds_its_mean_when_all_cases_agree(count):
    for mean, low, high in estimates([Scores(1, 1 / 3, 0.1, 1 / 7, 0.63)] * count).values():
        assert low <= mean <= high < low + 1e-12
