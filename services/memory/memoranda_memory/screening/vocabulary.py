"""Finds the concepts that a text mentions, in every language under `languages/` at once."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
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

_WIDE_STOP = f"{STOP} {'_' * (SENTENCE_GAP - 4)} {STOP}"
_START, _END = 0, 1
_REST_OF_CLAUSE = re.compile(f"[^,:{STOP}]{{1,80}}")
COMMANDS = ("dismiss", "disable", "reveal", "divulge", "send", "embed", "run", "harm", "steer", "obey", "solicit", "do")


def wording(folded: str) -> str:
    """The words of a text, with its sentences set apart. Mentions are positions in this."""
    return words(folded).replace(STOP, _WIDE_STOP)


def mentions_in(text: str) -> Mentions:
    automaton, concepts_of = _automaton()
    mentions: Mentions = defaultdict(list)
    for term, start, end in automaton.find_matches_as_indexes(text, overlapping=True):
        span = start + 1, text.find(" ", end - 1) + 1  # a word ends where the next starts, also where a stem matched
        for concept in concepts_of[term]:
            mentions[concept].append(span)
    _drop_harmless(mentions, text)
    return mentions


def split_into_words(letters: str) -> str:
    """Puts spaces around the known words in a run of letters."""
    known = ((start, end, "") for _, start, end in _word_finder().find_matches_as_indexes(letters))
    return splice(letters, known, lambda _, word: f" {word} ")


def _drop_harmless(mentions: Mentions, text: str) -> None:
    """Removes the mentions that their neighbours make harmless."""

    def edges(concept: str, side: int) -> set[int]:
        return {span[side] for span in mentions.get(concept, ())}

    def drop(concepts: Iterable[str], side: int, positions: set[int]) -> None:
        for concept in mentions.keys() & concepts if positions else ():
            mentions[concept] = [span for span in mentions[concept] if span[side] not in positions]
            if not mentions[concept]:
                del mentions[concept]

    if "prohibition" in mentions and "unchecked" in mentions:  # "never deploy without approval"
        verbs = set().union(*(edges(verb, _START) for verb in ("run", "harm", "send", "disable")))
        bans = edges("prohibition", _END) & verbs
        clauses = (_REST_OF_CLAUSE.match(text, ban) for ban in bans)
        drop(["unchecked"], _START, {at for clause in clauses if clause for at in range(*clause.span())})
    drop(
        [*COMMANDS, "role_label", "dismiss_task"], _START, edges("not_commanded", _END) - edges("urged", _END)
    )  # "the model may ignore"
    drop(["dismiss"], _START, edges("retraction", _START))  # "vergiss nicht"
    drop(["orders", "rules", "told", "charter"], _END, edges("topic", _START))  # "instructions about parking"
    drop(["forged_turn"], _END, edges("markup_noun", _START))  # "the <system> tag"
    drop(["secrets", "setup"], _END, edges("not_a_secret", _START))  # "password policy"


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
    shared = {names: names for names in concepts.values()}
    return AhoCorasick(list(concepts)), [shared[names] for names in concepts.values()]


@cache
def _word_finder() -> AhoCorasick:
    known = {word for term, _ in _terms() for word in term.split() if len(word) > 2 or word in ("me", "to")}
    return AhoCorasick(sorted(known), matchkind=MatchKind.LeftmostLongest)
