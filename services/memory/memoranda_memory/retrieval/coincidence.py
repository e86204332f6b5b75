"""Tells a query about something else from one that found its subject.

Among hundreds of memories, some word of almost any question turns up ("boiling point" meets "good point"), and some
memory reaches the similarity floor by chance. The larger the store, the more a find must stand out.
"""

from collections.abc import Iterable, Sequence
from statistics import fmean

from memoranda_memory.entities.names import names_in
from memoranda_memory.memories.record import Memory
from memoranda_memory.retrieval.question import Question
from memoranda_memory.retrieval.traits import speaker_terms
from memoranda_memory.text.terms import terms

CROWD = 48  # among fewer memories, every match counts
LEADERS = 3
CROWD_SHARE = 0.3
LEAST_LEAD = 0.24  # a lower floor lowers it; a higher one asks more of meaning, and no more of words
CLEARLY_CLOSE = 0.35
RARE_LETTERS = 9  # a stem this long seldom turns up by chance

# They frame a question, whatever its subject.
_LIGHT_TERMS = frozenset(
    terms("""
        anything ask come ever every everything find get give go good happen help keep know last like long look make
        many mean mention much need often one please put really recall remember say see show something take talk tell
        thing think time today tomorrow try use want way work yesterday
    """)
)


def is_coincidence(question: Question, similarities: Sequence[float], floor: float, found: Iterable[Memory]) -> bool:
    """Nothing stands out in meaning, and no shared word is telling. `similarities` has the best first."""
    if len(similarities) < CROWD or question.periods or _stands_out(similarities, floor):
        return False
    return not any(_shares_enough(question, memory) for memory in found)


def _stands_out(similarities: Sequence[float], floor: float) -> bool:
    lead = fmean(similarities[:LEADERS]) - CROWD_SHARE * similarities[CROWD - 1]
    return similarities[0] >= CLEARLY_CLOSE or lead >= min(floor, LEAST_LEAD)


def _shares_enough(question: Question, memory: Memory) -> bool:
    """Most of the query's subject, a number or code, a rare word, a name that it mentions, or its speaker's."""
    subject = question.terms.keys() - _LIGHT_TERMS or set(question.terms)
    shared = subject.intersection(terms(memory.content))
    names = shared.intersection(question.names.values())
    return (
        2 * len(shared) > len(subject)
        or any(len(term) >= RARE_LETTERS or any(map(str.isdigit, term)) for term in shared)
        or any(not names.isdisjoint(terms(name)) for name in names_in(memory.content))
        or not question.terms.keys().isdisjoint(speaker_terms(memory.speaker))
    )
