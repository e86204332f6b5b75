"""Splits a text in any script into sentences."""

import regex

_ABBREVIATION = r"(?<!\b(?:Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|vs|e\.g|i\.e|\p{Lu}))"
_CLOSERS = r"[\p{Pe}\p{Pf}\"']*+"
# A full stop ends a sentence only before a space, so that 3.14 and example.org stay whole.
_END = regex.compile(
    rf"(?:{_ABBREVIATION}\.|[!?…؟۔।]){_CLOSERS}(?=\s)|[。！？]++{_CLOSERS}|[\n\r\u2028\u2029]",
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends, without the white space around it."""
    spans = []
    start = 0
    for end in [*(match.end() for match in _END.finditer(text)), len(text)]:
        piece = text[start:end]
        if sentence := piece.strip():
            first = end - len(piece.lstrip())
            spans.append((first, first + len(sentence)))
        start = end
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
