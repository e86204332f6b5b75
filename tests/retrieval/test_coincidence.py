from types import SimpleNamespace

import pytest

from memoranda_memory.retrieval.coincidence import is_coincidence
from memoranda_memory.retrieval.question import read_question

ERRANDS = "Get the van, fetch hydrangeas for bay b12, and ask Cole about the lease"
STRAY = "van der Waals forces"


def coincidence(query, similarities=(0.1,) * 48, floor=0.25, content=ERRANDS, kind="fact"):
    memory = SimpleNamespace(type=kind, content=content, speaker="Marta")
    return is_coincidence(read_question(query, len, "any"), similarities, floor, [memory])


@pytest.mark.parametrize("query", [STRAY, "how do I get hiccups to stop?", "cole slaw recipe", "Bay of Biscay depth"])
def test_a_plain_word_is_a_coincidence(query):
    assert coincidence(query)


@pytest.mark.parametrize(
    "query",
    [
        "what do we know about the van?",
        "van lease renewal",
        "foods rich in b12",
        "hydrangea genome size",
        "Did Cole win the chess tournament?",
        "which films does marta enjoy?",
        "what was decided on 3 May 2024?",
        "get",
    ],
)
def test_a_telling_word_is_a_find(query):
    assert not coincidence(query)


def test_any_word_finds_a_brief_fact_but_not_small_talk():
    assert not coincidence("buy dog food", content="The dog is called Rex")
    assert coincidence("buy dog food", content="What a cute dog!", kind="message")


def test_the_same_similarity_stands_out_only_from_a_distant_crowd():
    best = [0.3]
    assert not coincidence(STRAY, best + [0.1] * 47)
    assert coincidence(STRAY, best + [0.2] * 47)
    assert not coincidence(STRAY, best + [0.2] * 46)
    assert not coincidence(STRAY, [0.35] + [0.2] * 47)


def test_only_a_lower_floor_moves_the_bar():
    assert not coincidence(STRAY, floor=0.05)
    assert not coincidence(STRAY, [0.34] * 3 + [0.1] * 45, floor=0.9)
