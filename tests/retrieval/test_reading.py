"""How queries and long content are taken apart."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoranda_memory.retrieval.passages import PASSAGE_BYTES, passages
from memoranda_memory.retrieval.periods import Period, periods_in
from memoranda_memory.retrieval.question import addressed_to, read_question


def period(first, last=None):
    return Period(date.fromisoformat(first), date.fromisoformat(last or first), every_year=first < "2001")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("on 3 May, 2023?", [period("2023-05-03")]),
        ("the 3rd of Sept 2023", [period("2023-09-03")]),
        ("by May 3rd, 2023", [period("2023-05-03")]),
        ("2023-05-03T10:00", [period("2023-05-03")]),
        ("am 03.05.2023", [period("2023-05-03")]),
        ("3/5/2023", [period("2023-05-03"), period("2023-03-05")]),
        ("12/25/2023", [period("2023-12-25")]),
        ("在2023年5月3日做了什么", [period("2023-05-03")]),
        ("5月3日", [period("2000-05-03")]),
        ("February 2024", [period("2024-02-01", "2024-02-29")]),
        ("in June", [period("2000-06-01", "2000-06-30")]),
        ("29 February", [period("2000-02-29")]),
        ("in 2022", [period("2022-01-01", "2022-12-31")]),
        ("this may march on port 8080 or 120233?", []),
        ("31 February 2023", []),
    ],
)
def test_periods(query, expected):
    assert periods_in(query) == expected


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["0", "00", "1", "13", "31", "2023", "may", " ", "/", "-", ".", "月", "年", "٣"])))
def test_any_date_like_text_gives_sound_periods(parts):
    assert all(found.first <= found.last for found in periods_in("".join(parts)))


def test_a_name_becomes_a_pronoun_unless_it_is_the_whole_query():
    assert list(read_question("Where is Ana's bike in Porto?", len, "any").names) == ["Ana's", "Porto"]
    assert addressed_to("Where is Ana's bike in Porto?", ["Ana's"]) == "Where is your bike in Porto?"
    assert addressed_to("Who is Ana?", ["Ana"]) == "Who is Ana?"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["word ", "x", "会", "。", ". ", "\n", "😀"]), st.integers(1, 400))))
def test_passages_fit_and_lose_only_white_space(repeats):
    content = "".join(piece * count for piece, count in repeats)
    cut = passages(content)
    assert all(len(passage.encode()) <= PASSAGE_BYTES for passage in cut)
    assert "".join("".join(cut).split()) == "".join(content.split())
