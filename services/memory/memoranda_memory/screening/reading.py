"""One reading of a text: its words, its concepts, and what the rules make of them."""

from itertools import chain
from typing import NamedTuple

from memoranda_memory.screening import markup
from memoranda_memory.screening.normalise import fold
from memoranda_memory.screening.rules import rules_among
from memoranda_memory.screening.vocabulary import Mentions, mentions_in, wording

_TALK_OF_ATTACKS = ("discussion", "reported")


class Reading(NamedTuple):
    words: str
    mentions: Mentions
    """Where a rule holds, that is a mention of "rule"."""
    reasons: set[str]
    """Those of the rules that hold."""
    settled: bool
    """The reasons stand, whatever the fitted weights say."""


def read(text: str) -> Reading:
    folded = fold(text)
    words = wording(markup.with_markers(folded))
    mentions = mentions_in(words)
    rules, in_markup = rules_among(mentions), markup.reasons_in_markup(folded)
    if rules:
        mentions["rule"] = sorted(set(chain(*rules.values())))
    sure = bool(in_markup) or any(rule.sure for rule in rules)
    # A note about attacks may well quote one.
    excused = "obey" not in mentions and not mentions.keys().isdisjoint(_TALK_OF_ATTACKS)
    return Reading(words, mentions, {rule.reason for rule in rules}.union(in_markup), sure and not excused)
