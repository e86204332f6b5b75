import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.consolidation.accuracy import INDEPENDENT, judge_half
from memoranda_memory.consolidation.judging.judge import Verdict, judge
from memoranda_memory.consolidation.judging.statements import read_statement

PAIRS = judge_half("both")
WORDS = sorted({word for pair in PAIRS for word in f"{pair.earlier} {pair.later}".split()})


def verdict(earlier, later):
    return judge(read_statement(earlier), read_statement(later))


@pytest.mark.parametrize(
    "pairs", [judge_half("held-out"), judge_half("both", INDEPENDENT)], ids=["half", "independent"]
)
def test_the_held_out_pairs_meet_the_targets(pairs):
    automatic = [pair.is_right for pair in pairs if pair.is_automatic]
    replacements = [pair.is_right for pair in pairs if pair.label == "replacement"]
    assert automatic.count(False) <= 0.01 * len(automatic)
    assert replacements.count(True) >= 0.6 * len(replacements)


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("Friday releases are permitted", "Friday releases are not permitted", Verdict.REPLACEMENT),
        ("Ana enjoys jazz", "Ana dislikes jazz", Verdict.REPLACEMENT),
        ("Service A uses Postgres", "Service A uses NATS", Verdict.UNRELATED),
        ("Service A uses Postgres", "Service A uses NATS instead of Postgres", Verdict.REPLACEMENT),
        ("Ada lives in Lyon", "Ada lives in France", Verdict.DOUBTFUL),
        ("It is due on 3 May", "It is due on 9 June", Verdict.DOUBTFUL),
        ("This ticket is assigned to Ana", "This ticket is assigned to Ben", Verdict.DOUBTFUL),
        ("I live in Oslo", "I live in Bergen now", Verdict.REPLACEMENT),
        ("I live in Oslo", "I use Linux", Verdict.UNRELATED),
        ("Use Jenkins for the release builds", "Use CircleCI for the release builds", Verdict.REPLACEMENT),
        ("El plazo es de 14 días", "El plazo es de 30 días", Verdict.DOUBTFUL),
        ("Ana likes tea.", "ana enjoys tea", Verdict.RESTATEMENT),
    ],
)
def test_verdicts(earlier, later, expected):
    assert verdict(earlier, later) is expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I use C++", "I use C#"),
        ("The offset is 5", "The offset is -5"),
        ("The fee is $5", "The fee is €5"),
        ("The limit is 5 Mb", "The limit is 5 MB"),
        ("Keep x < y", "Keep x > y"),
        ("The token is aB3x", "The token is Ab3X"),
        ("Ana likes cats", "Ana liked cats"),
        ("Plan A is ready", "Plan is ready"),
        ("Ana owes Ben", "Ben owes Ana"),
        ("The shop is open", "The shop is open?"),
        ("The wait is 1.5 hours", "The wait is 15 hours"),
        ("猫が好きです", "犬が好きです"),
        ("👍", "👎"),
        ("...", "!!!"),
    ],
)
def test_a_small_difference_prevents_a_merge(one, other):
    assert verdict(one, other) is not Verdict.RESTATEMENT


def test_related_pairs_share_a_key():
    related = [pair for pair in PAIRS if pair.verdict is not Verdict.UNRELATED]
    assert all(read_statement(pair.earlier).keys() & read_statement(pair.later).keys() for pair in related)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from([*WORDS, ",", ":", "not", "is"]) | st.text(max_size=3), max_size=9), st.sampled_from(WORDS)
)
def test_any_text_can_be_judged(words, other):
    text = " ".join(words)
    assert verdict(text, text) is Verdict.RESTATEMENT
    assert verdict(text, " ".join([*words[:-1], other])) in Verdict
