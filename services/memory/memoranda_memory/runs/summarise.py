"""Chooses a run's most telling sentences."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memoranda_memory.entities.names import names_in
from memoranda_memory.text.sentences import sentence_spans
from memoranda_memory.text.terms import terms

MAX_SENTENCES = 5
MAX_SENTENCE_LENGTH = 400
_GOAL_WEIGHT = 2.0
_SPECIFIC_BONUS = 1.3
_QUESTION_PENALTY = 0.5


class Excerpt(NamedTuple):
    entry: int
    """The entry's position among those given."""
    start: int
    end: int


def summarise(entries: Sequence[str], goal: str | None) -> list[Excerpt]:
    """In the order written. Each sentence is the one that adds most to those already chosen."""
    words, emphasis = {}, {}
    for entry, text in enumerate(entries):
        for start, end in sentence_spans(text):
            excerpt = Excerpt(entry, start, min(end, start + MAX_SENTENCE_LENGTH))
            sentence = text[start : excerpt.end]
            words[excerpt] = set(terms(sentence))
            emphasis[excerpt] = _emphasis(sentence) / math.sqrt(len(words[excerpt]) + 4)
    weights = _weights(list(words.values()), set(terms(goal or "")))

    def gain(excerpt: Excerpt) -> float:
        return emphasis[excerpt] * math.fsum(weights[word] for word in words[excerpt])

    chosen: list[Excerpt] = []
    while words and len(chosen) < MAX_SENTENCES:
        best = max(words, key=gain)
        if chosen and not gain(best):
            break
        chosen.append(best)
        weights.update(dict.fromkeys(words.pop(best), 0.0))
    return sorted(chosen)


def _weights(sentences: list[set[str]], goal: set[str]) -> dict[str, float]:
    """A word counts for more when the run returns to it, unless it is in most sentences."""
    counts = Counter(word for sentence in sentences for word in sentence)
    return {
        word: math.log1p(count) * math.log1p(len(sentences) / count) * (_GOAL_WEIGHT if word in goal else 1.0)
        for word, count in counts.items()
    }


def _emphasis(sentence: str) -> float:
    is_specific = any(map(str.isdigit, sentence)) or names_in(sentence)
    return (_SPECIFIC_BONUS if is_specific else 1.0) * (_QUESTION_PENALTY if sentence.endswith(("?", "？")) else 1.0)
