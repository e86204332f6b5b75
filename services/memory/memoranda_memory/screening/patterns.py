"""Named regular expressions that are all tried in one pass. RE2 never backtracks, so no text can make a pass slow."""

from collections.abc import Iterator, Mapping

import re2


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

    def spans_in(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Start, end and name of each match. Where a pattern has a group, the span is that of its group."""
        for name, source in self._present(text):
            pattern = re2.compile(source)
            for match in pattern.finditer(text):
                yield *match.span(pattern.groups), name

    def _present(self, text: str) -> list[tuple[str, str]]:
        return [self._sources[index] for index in sorted(self._all.Match(text.encode()) or ())]
