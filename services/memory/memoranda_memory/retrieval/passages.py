"""Cuts long content into passages that the embedder reads whole."""

from collections.abc import Iterator

from memoranda_memory.text.sentences import sentence_spans

# Bytes follow tokens better than characters do: this is about 170 tokens of English and 240 of Chinese.
PASSAGE_BYTES = 720


def passages(content: str) -> list[str]:
    """As many whole sentences to a passage as fit. Only white space is left out."""
    if len(content.encode()) <= PASSAGE_BYTES:
        return [content]
    spans: list[tuple[int, int]] = []
    for sentence in sentence_spans(content):
        for start, end in _pieces(content, *sentence):
            if spans and len(content[spans[-1][0] : end].encode()) <= PASSAGE_BYTES:
                start = spans.pop()[0]
            spans.append((start, end))
    return [content[start:end] for start, end in spans] or [""]


def _pieces(content: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A sentence too long for one passage is cut at a space, if it has any."""
    while start < end:
        fitting = content[start : min(end, start + PASSAGE_BYTES)].encode()[:PASSAGE_BYTES].decode(errors="ignore")
        cut = start + len(fitting)
        if cut < end:
            cut = start + (fitting.rfind(" ") + 1 or len(fitting))
        yield start, cut
        start = cut
