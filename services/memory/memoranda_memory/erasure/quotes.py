"""Finding an erased text's sentences in another text, whatever their case, spacing and punctuation."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import regex

from memoranda_memory.text.sentences import sentence_spans, sentences

MARK = "[erased]"
# A shorter sentence, such as "Yes" or "Thank you", is a copy only where it stands alone.
MIN_WORDS_WITHIN_A_SENTENCE = 3

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(rf"{regex.escape(MARK)}|{_UNSPACED}\p{{M}}*|[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]+", regex.V1)
Words = tuple[str, ...]


class Quotes:
    def __init__(self, texts: Iterable[str]) -> None:
        self._sentences = {words for text in texts for part in sentences(text) if (words := _words(part)) != (MARK,)}
        self._lengths: defaultdict[Words, set[int]] = defaultdict(set)  # of the sentences that start so
        for words in self._sentences:
            if len(words) >= MIN_WORDS_WITHIN_A_SENTENCE:
                self._lengths[words[:MIN_WORDS_WITHIN_A_SENTENCE]].add(len(words))

    def like_patterns(self) -> set[str]:
        """A text that holds a quote matches one of these, once its ASCII letters are in lower case."""
        plain = ([word for word in words if word.isascii() and word.isalnum()] for words in self._sentences)
        return {f"%{max(words, key=len, default='')}%" for words in plain}

    def removed_from(self, text: str) -> str:
        pieces, done = [], 0
        for start, end in sorted(self._spans(text)):
            if start >= done:
                pieces += [text[done:start], MARK]
            done = max(done, end)
        return "".join([*pieces, text[done:]])

    def _spans(self, text: str) -> list[tuple[int, int]]:
        spans = [(start, end) for start, end in sentence_spans(text) if _words(text[start:end]) in self._sentences]
        found = list(_WORD.finditer(text))
        words = tuple(_fold(word[0]) for word in found)
        for first in range(len(words)):
            for length in self._lengths.get(words[first : first + MIN_WORDS_WITHIN_A_SENTENCE], ()):
                if first + length <= len(words) and words[first : first + length] in self._sentences:
                    spans.append((found[first].start(), found[first + length - 1].end()))
        return spans


def _words(sentence: str) -> Words:
    """A sentence of symbols alone counts as one word."""
    return tuple(map(_fold, _WORD.findall(sentence))) or (sentence,)


def _fold(word: str) -> str:
    # Never into ASCII from outside it, as "ß" would go, or the patterns would miss the very text they came from.
    folded = unicodedata.normalize("NFC", word).casefold()
    return word if folded.isascii() and not word.isascii() else folded
