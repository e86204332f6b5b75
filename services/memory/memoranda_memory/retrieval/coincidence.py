"""Tells a query about something else from one that found its subject.

Among hundreds of memories, some word of almost any question turns up ("boiling point" meets "good point"), and some
memory reaches the similarity floor by chance. The larger the store, the more a find must stand out.
"""

from collections.abc import Iterable, Sequence

from memoranda_memory.access.policy import Policy
from memoranda_memory.entities.names import names_in
from memoranda_memory.memories.record import Memory
from memoranda_memory.retrieval.question import Question
from memoranda_memory.retrieval.traits import speaker_terms
from memoranda_memory.text.terms import terms

CROWD = 48  # among fewer memories, every match counts
CROWD_SHARE = 0.3
LEAST_LEAD = 0.26
USUAL_FLOOR = Policy().relevance_floor  # a lower one lowers the lead; a higher one asks no more of shared words
CLEARLY_CLOSE = 0.35
BRIEF_TERMS = 4  # a fact this short is about each of its words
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
    best, crowd = similarities[0], similarities[CROWD - 1]
    return best >= CLEARLY_CLOSE or best - CROWD_SHARE * crowd >= LEAST_LEAD - max(0, USUAL_FLOOR - floor)


def _shares_enough(question: Question, memory: Memory) -> bool:
    """Most of the query's subject, a brief fact's, a number or code, a rare word, a name in it, or its speaker's."""
    subject = question.terms.keys() - _LIGHT_TERMS or set(question.terms)
    own = set(terms(memory.content))
    shared, is_brief_fact = subject & own, memory.type != "message" and len(own - _LIGHT_TERMS) <= BRIEF_TERMS
    names = shared.intersection(question.names.values())
    return (
        2 * len(shared) > len(subject)
        or any(is_brief_fact or len(term) >= RARE_LETTERS or any(map(str.isdigit, term)) for term in shared)
        or any(not names.isdisjoint(terms(name)) for name in names_in(memory.content))
        or not question.terms.keys().isdisjoint(speaker_terms(memory.speaker))
    )
