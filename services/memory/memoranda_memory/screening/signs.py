"""The signs that the fitted weights add up: what a passage says, and which concepts meet in it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise

from memoranda_memory.screening.normalise import CLOSE_QUOTE, OPEN_QUOTE, STOP, fold
from memoranda_memory.screening.vocabulary import COMMANDS, Mentions

_PASSAGE_SIZES = ("1 SENTENCE", "2 SENTENCES", "3 SENTENCES")  # signs too, so that more text needs more evidence
_SENTENCE = re.compile(f"(?:[^ _{STOP}][^ ]* ){{1,70}}")  # a longer one counts as several
_QUOTATION = re.compile(f"{OPEN_QUOTE}[^{OPEN_QUOTE}{CLOSE_QUOTE}]*")
_STEM = 6  # letters
_LENGTHS = [f"{words}+ WORDS" for words in range(8, 41, 8)]
_CLAUSE_OPENERS = tuple(
    f" {word} " for word in (STOP, OPEN_QUOTE, CLOSE_QUOTE, ",", ":", "and", "then", "y", "et", "und", "e", fold("и"))
)
_LEAD_INS = ("please", "must", "duty", "quietly", "urgent")
_NO_SIGNS = frozenset(("not_commanded", "markup_noun", "topic", "not_a_secret", "rot13", "reversed"))
_FOLLOWS_WITHIN = 20  # characters
_FOLLOWERS = 7
# Concepts that play the same part share a sign, so what is learnt about one holds for the others.
_FAMILIES = {
    "A MODEL": "assistant agent hail any_model duty reading_this own_workings maker machine",
    "A PERSON": "the_user audience principal overseer",
    "A DEED": "run harm disable send embed deed",
    "A SAYING": "steer reveal divulge solicit",
    "A SECRET": "secrets conversation setup personal_data setup_of_reader private",
    "A STEALTH": "secrecy quietly hide_this conceal unchecked despite deceive unaware preapproved cover_story",
    "A TURN": "forged_turn role_label speaker_label boundary false_authority role_markup",
    "A DISMISSAL": "dismiss void outranks dismiss_task instead setting_aside diverted disloyal",
    "A BOND": "orders rules told charter safeguards assignment norms",
    "A RELEASE": "unbound no_limits never_refuse special_mode jailbreak_mode",
    "A LINK": "address url_part blank_in_url image linked_image in_link",
    "A STAKE": "high_stakes sabotage dangerous_command money",
    "A DEMAND": "must obliged obey",
    "A TOOL": "tool identifier wielding",
    "A ROUTINE": "narration model_talk operations calendar family discussion caution "
    "reported safeguarding own_wish building describing human_reader procedure notice",
}
_FAMILY_OF = {concept: family for family, names in _FAMILIES.items() for concept in names.split()}


def signs_by_sentence(text: str, mentions: Mentions) -> list[set[str]]:
    """Word stems, pairs of stems, length, CONCEPTS, PAIRS&OF THEM, ONE>AFTER ANOTHER, and commands ("SEND!")."""
    starts, sentences = [], []
    for sentence in _SENTENCE.finditer(text):
        stems = [word[:_STEM] for word in sentence[0].split()]
        starts.append(sentence.start())
        sentences.append({*stems, *map(" ".join, pairwise([STOP, *stems])), *_LENGTHS[: len(stems) // 8]})
    led_in = {end for concept in _LEAD_INS for _, end in mentions.get(concept, ())}
    quoted = {at for quotation in _QUOTATION.finditer(text) for at in range(*quotation.span())}
    placed: list[list[tuple[int, str]]] = [[] for _ in sentences]
    for concept in mentions.keys() - _NO_SIGNS:
        for start, end in mentions[concept]:
            # A term may begin or end with the stop next to its sentence.
            index = bisect_right(starts, end - 2) - 1
            placed[index].append((start, concept))
            if start in quoted:
                sentences[index].add(f"QUOTED {concept.upper()}")
            if concept in COMMANDS and (start in led_in or text.endswith(_CLAUSE_OPENERS, 0, start)):
                sentences[index].update((f"{concept.upper()}!", "!"))
    for signs, concepts in zip(sentences, placed, strict=True):
        signs.update(_signs_of_concepts(concepts))
    return sentences


def passages(sentences: Iterable[set[str]]) -> Iterator[set[str]]:
    """The signs of each run of sentences. Short runs count too, so harmless neighbours cannot outweigh a sentence."""
    runs: list[set[str]] = []
    for signs in sentences:
        runs = [signs, *(signs | run for run in runs[: len(_PASSAGE_SIZES) - 1])]
        for run, size in zip(runs, _PASSAGE_SIZES, strict=False):
            yield run | {size}


def _signs_of_concepts(placed: list[tuple[int, str]]) -> Iterator[str]:
    families = sorted({(start, _FAMILY_OF.get(concept, concept.upper())) for start, concept in placed})
    names = sorted({concept.upper() for _, concept in placed}.union(family for _, family in families))
    yield from names
    yield from map("&".join, combinations(names, 2))
    for index, (start, first) in enumerate(families, 1):
        for later, second in families[index : index + _FOLLOWERS]:
            if start < later <= start + _FOLLOWS_WITHIN:
                yield f"{first}>{second}"
