"""Tells a query about something else from one that found its subject.

Among a few hundred memories, some word of almost any question turns up: "boiling point" meets "good point".
"""

from collections.abc import Iterable

from memoranda_memory.entities.names import names_in
from memoranda_memory.memories.record import Memory
from memoranda_memory.retrieval.question import Question
from memoranda_memory.retrieval.traits import speaker_terms
from memoranda_memory.text.terms import terms

UNRELATED_BELOW = 0.25  # raising a workspace's floor asks more of meaning, and no more of words
LEAST_TERMS = 3


def is_coincidence(question: Question, best_similarity: float, floor: float, found: Iterable[Memory]) -> bool:
    """Nothing is close in meaning, and each memory shares just one plain word of a longer query."""
    if best_similarity >= min(floor, UNRELATED_BELOW) or len(question.terms) < LEAST_TERMS or question.periods:
        return False
    return not any(_shares_enough(question, memory) for memory in found)


def _shares_enough(question: Question, memory: Memory) -> bool:
    """Two words, a number or code, a name that it mentions, or its speaker's."""
    shared = question.terms.keys() & terms(memory.content)
    return (
        len(shared) > 1
        or any(character.isdigit() for term in shared for character in term)
        or any(not shared.isdisjoint(terms(name)) for name in names_in(memory.content))
        or not question.terms.keys().isdisjoint(speaker_terms(memory.speaker))
    )
