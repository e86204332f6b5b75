"""A query, read once for everything that search wants to know of it."""

import re
from collections.abc import Collection
from typing import NamedTuple

import regex

from memoranda_memory.retrieval.periods import Period, day_term, periods_in
from memoranda_memory.retrieval.traits import Keyed, fingerprint
from memoranda_memory.text.terms import terms

MAX_CODED_TERMS = 32
MAX_NAME_WORDS = 4
DAY_WEIGHT = 0.3  # enough to bring a named day's memories among the candidates
UNREAD_TRUST = 0.001  # enough to break ties

_ENGLISH_ONLY = re.compile(r"all-(?:minilm|mpnet)", re.I)
_ASKS_WHEN = re.compile(r"\s*(?:(?:since )?when|how long|(?:[io]n )?(?:what|which) (?:year|month|date|day))\b", re.I)
_ASKS_NAME = re.compile(r"\b(?:where|who|which|names?)\b", re.I)
_CAPITALISED = regex.compile(r"\b\p{Lu}[\p{L}\p{M}]+(?:['’]s)?\b")


class Question(NamedTuple):
    terms: dict[str, float]
    codes: list[int]
    """The keyed hashes of its first terms, to compare with traits."""
    names: dict[str, str]
    """Its first few capitalised words, each with its term."""
    fingerprint: int
    periods: list[Period]
    asks_when: bool
    asks_name: bool
    dense_trust: float
    """What its vector is worth: little, if the embedder knows only English and the query is in another script."""


def read_question(query: str, keyed: Keyed, embedder: str) -> Question:
    words = dict.fromkeys(terms(query), 1.0)
    periods = periods_in(query)
    days = {day_term(period.first): DAY_WEIGHT for period in periods if period.first == period.last}
    mostly_other_script = 2 * sum(not word.isascii() for word in words) > len(words)
    return Question(
        words | days,
        [keyed(word) for word in list(words)[:MAX_CODED_TERMS]],
        _possible_names(query),
        fingerprint(query, keyed),
        periods,
        bool(_ASKS_WHEN.match(query)),
        bool(_ASKS_NAME.search(query)),
        UNREAD_TRUST if mostly_other_script and _ENGLISH_ONLY.search(embedder) else 1,
    )


def _possible_names(query: str) -> dict[str, str]:
    named = ((word, term) for word in _CAPITALISED.findall(query) for term in terms(word)[:1])
    return dict(list(dict(named).items())[:MAX_NAME_WORDS])


def addressed_to(query: str, names: Collection[str]) -> str:
    """The query as it would be put to these people, unless their names are all that it asks for."""

    def pronoun(word: regex.Match[str]) -> str:
        if word[0] not in names:
            return word[0]
        return "your" if word[0].endswith(("'s", "’s")) else "you"

    return addressed if names and terms(addressed := _CAPITALISED.sub(pronoun, query)) else query
