"""Named regular expressions that are all tried in one pass. RE2 never backtracks, so no text can make a pass slow."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import cast

import re2

Span = tuple[int, int, str]


class Patterns:
    def __init__(self, sources: Mapping[str, str]) -> None:
        options = re2.Options()
        options.max_mem = 2 << 20
        self._all = re2.Set.SearchSet(options)
        for source in sources.values():
            self._all.Add(source.encode())
        self._all.Compile()
        self._sources = list(sources.items())

    def names_in(self, text: str) -> list[str]:
        return [name for name, _ in self._present(text)]

    def spans_in(self, text: str) -> Iterator[Span]:
        """Start, end and name of each match. Where a pattern has a group, the span is that of its group."""
        for name, source in self._present(text):
            pattern = re2.compile(source)
            for match in pattern.finditer(text):
                yield *match.span(pattern.groups), name

    def replace(self, text: str, replacement: Callable[[str, str], str]) -> str:
        """The text with each span replaced by `replacement(name, matched text)`."""
        return splice(text, merged(self.spans_in(text)), replacement)

    def _present(self, text: str) -> list[tuple[str, str]]:
        indexes = cast("list[int] | None", self._all.Match(text.encode()))  # the stubs declare a bool
        return [self._sources[index] for index in sorted(indexes)] if indexes else []


def merged(spans: Iterable[Span]) -> list[Span]:
    """The spans in order. Those that overlap become one, with the name of the first and longest."""
    apart: list[Span] = []
    for start, end, name in sorted(spans, key=lambda span: (span[0], -span[1])):
        if apart and start < apart[-1][1]:
            start, earlier_end, name = apart.pop()
            end = max(end, earlier_end)
        apart.append((start, end, name))
    return apart


def splice(text: str, spans: Iterable[Span], replacement: Callable[[str, str], str]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, name in spans:
        pieces += text[done:start], replacement(name, text[start:end])
        done = end
    return "".join([*pieces, text[done:]])
