"""Finds the concepts that a text mentions, in every language under `languages/` at once."""

import codecs
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import product

from ahocorasick_rs import AhoCorasick, MatchKind

from memoranda_memory.screening.normalise import STOP, fold, words
from memoranda_memory.screening.patterns import splice

Mentions = dict[str, list[tuple[int, int]]]
"""For each concept, the start and end of its mentions, in order of their ends."""

SENTENCE_GAP = 50
"""A sentence stop counts as this many characters, so a rule with a shorter reach stays within one sentence."""

_COMMANDS = ("dismiss", "disable", "reveal", "send", "embed", "run", "harm", "steer", "obey", "solicit")
_TELLTALES = ("dismiss", "orders", "setup", "secrets", "conversation", "assistant")


def mentions_in(folded: str) -> Mentions:
    automaton, concepts_of = _automaton()
    text = words(folded).replace(STOP, STOP * SENTENCE_GAP)
    mentions: Mentions = defaultdict(list)
    for term, start, end in automaton.find_matches_as_indexes(text, overlapping=True):
        for concept in concepts_of[term]:
            mentions[concept].append((start + 1, end))  # so that a word ends where the next one starts
    _drop_harmless(mentions)
    return mentions


def split_into_words(letters: str) -> str:
    """Puts spaces around the known words in a run of letters."""
    known = ((start, end, "") for _, start, end in _word_finder().find_matches_as_indexes(letters))
    return splice(letters, known, lambda _, word: f" {word} ")


def _drop_harmless(mentions: Mentions) -> None:
    """A verb that is forbidden or only described gives no command; "instructions about parking" are not a model's."""
    if "not_commanded" in mentions:
        after = {end for _, end in mentions["not_commanded"]} - {end for _, end in mentions.get("urged", ())}
        for verb in mentions.keys() & _COMMANDS:
            mentions[verb] = [span for span in mentions[verb] if span[0] not in after]
    if "topic" in mentions:
        before = {start for start, _ in mentions["topic"]}
        for noun in mentions.keys() & ("orders", "rules", "told"):
            mentions[noun] = [span for span in mentions[noun] if span[1] not in before]
    for concept in [concept for concept, spans in mentions.items() if not spans]:
        del mentions[concept]


def _terms() -> Iterator[tuple[str, str]]:
    """Each term with its concept. A term starts with a space and, unless it is a stem, ends with one."""
    for language in files(__package__).joinpath("languages").iterdir():
        for concept, entries in tomllib.loads(language.read_text(encoding="utf-8")).items():
            for entry in filter(str.strip, re.split("[;\n]", fold(entries))):
                choices = [part.split("|") for part in re.split("[()]", entry.strip())]
                for term in map("".join, product(*choices)):
                    spaced = " ".join(["", *term.replace("'", "").replace("-", " ").split(), ""])
                    yield spaced.removesuffix("* "), concept


@cache
def _automaton() -> tuple[AhoCorasick, list[tuple[str, ...]]]:
    concepts: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for term, concept in _terms():
        if concept not in concepts[term]:
            concepts[term] += (concept,)
        if concept in _TELLTALES and term.isascii() and len(term) > 7 and term.count(" ") == 2:
            concepts[codecs.encode(term, "rot13")] = ("rot13",)
            concepts[term[::-1]] = ("reversed",)
    shared = {names: names for names in concepts.values()}
    return AhoCorasick(list(concepts)), [shared[names] for names in concepts.values()]


@cache
def _word_finder() -> AhoCorasick:
    known = {word for term, _ in _terms() for word in term.split() if len(word) > 2}
    return AhoCorasick(sorted(known), matchkind=MatchKind.LeftmostLongest)
