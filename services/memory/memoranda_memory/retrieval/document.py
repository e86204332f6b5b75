"""What the index holds of a memory. It depends on the memory's own row, so an erased neighbour leaves nothing in it."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC

from memoranda_memory.index.documents import Document, Passage
from memoranda_memory.memories.record import Memory
from memoranda_memory.retrieval.facets import entry_label, labels_of, numbers_of, speaker_label
from memoranda_memory.retrieval.passages import passages
from memoranda_memory.retrieval.periods import day_term
from memoranda_memory.retrieval.traits import Keyed, run_code, speaker_terms, traits_of
from memoranda_memory.text.terms import terms

SCHEME = 2
"""Raise it with any change to passages, terms, labels or traits: every index is then rebuilt."""

BM25_K1 = 1.2
BM25_B = 0.75
TYPICAL_TERMS = 20  # stands in for the corpus's mean length, which no single write knows


def document(memory: Memory, keyed: Keyed) -> Document:
    texts = passages(memory.content)
    words = [terms(text) for text in texts]
    speaker = speaker_terms(memory.speaker)
    heading = f"{memory.speaker}: " if memory.speaker else ""
    about = [*speaker, day_term((memory.occurred_at or memory.created_at).astimezone(UTC))]
    labels = labels_of(memory) + [speaker_label(term) for term in speaker]
    if memory.position is not None:
        labels.append(entry_label(run_code(memory, keyed), memory.position))
    return Document(
        [Passage(heading + text, _bm25_weights(own, about)) for text, own in zip(texts, words, strict=True)],
        labels,
        numbers_of(memory),
        traits_of(memory, [word for own in words for word in own], keyed),
    )


def _bm25_weights(words: Sequence[str], about: Sequence[str]) -> dict[str, float]:
    damping = BM25_K1 * (1 - BM25_B + BM25_B * len(words) / TYPICAL_TERMS)
    return {term: count * (BM25_K1 + 1) / (count + damping) for term, count in Counter([*words, *about]).items()}
