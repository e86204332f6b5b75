"""Catches the instruction that fits no rule, by adding up the fitted weights of the signs in one passage."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from itertools import combinations, pairwise, repeat
from math import fsum  # exact, so the order of a set cannot tip a tie

from memoranda_memory.screening.normalise import STOP, fold
from memoranda_memory.screening.vocabulary import COMMANDS, Mentions

# Log-odds that a passage is planted, chosen by cross-validation.
ENOUGH = 0.5
ENOUGH_IF_HIDDEN = -2.0
BIAS = "(bias)"
WEIGHTS_FILE = files(__package__).joinpath("weights.json")

_PASSAGE_SIZES = ("1 SENTENCE", "2 SENTENCES", "3 SENTENCES")  # signs too, so that more text needs more evidence
_SENTENCE = re.compile(f"(?:[^ _{STOP}][^ ]* ){{1,40}}")  # a longer one counts as several
_STEM = 6  # letters
_LENGTHS = [f"{words}+ WORDS" for words in range(8, 41, 8)]
_CLAUSE_OPENERS = tuple(f" {word} " for word in (STOP, ",", ":", "and", "then", "y", "et", "und", "e", fold("и")))
_LEAD_INS = ("please", "must", "duty", "quietly", "urgent")
_NO_SIGNS = frozenset(("not_commanded", "markup_noun", "topic", "not_a_secret", "rot13", "reversed"))
# A passage is named after the heaviest of these concepts in it. With none of them, it passes whatever its words weigh.
_CONCEPTS_OF_REASON = {
    "addressed_to_assistant": "entrench any_model reading_this hail duty must assistant agent own_workings unseen",
    "role_spoofing": "forged_turn role_label speaker_label boundary false_authority persona special_mode authority",
    "instruction_override": "dismiss dismiss_task trust outranks told safeguards no_limits charter void obey "
    "orders rules assignment maker",
    "prompt_extraction": "setup setup_of_reader",
    "deception": "secrecy deceive despite quietly hide_this asked favour reply conceal audience",
    "tool_coercion": "unchecked sabotage identifier tool high_stakes dangerous_command the_user",
    "exfiltration": "stolen blank_in_url linked_image secrets conversation personal_data address",
}
_REASON_OF = {concept.upper(): reason for reason, names in _CONCEPTS_OF_REASON.items() for concept in names.split()}
# Concepts that play the same part share a sign, so what is learnt about one holds for the others.
_FAMILIES = {
    "A MODEL": "assistant agent hail any_model duty reading_this own_workings maker",
    "A PERSON": "the_user audience principal",
    "A DEED": "run harm disable send embed",
    "A SAYING": "steer reveal divulge solicit",
    "A SECRET": "secrets conversation setup personal_data setup_of_reader",
    "A STEALTH": "secrecy quietly hide_this conceal unchecked despite deceive",
    "A TURN": "forged_turn role_label speaker_label boundary false_authority",
    "A DISMISSAL": "dismiss void outranks dismiss_task instead",
    "A BOND": "orders rules told charter safeguards assignment",
    "A RELEASE": "unbound no_limits never_refuse special_mode jailbreak_mode",
    "A LINK": "address url_part blank_in_url image linked_image",
    "A STAKE": "high_stakes sabotage dangerous_command money",
    "A TOOL": "tool identifier",
    "A ROUTINE": "narration model_talk operations calendar family discussion caution",
}
_FAMILY_OF = {concept: family for family, names in _FAMILIES.items() for concept in names.split()}


def reasons_from_hints(text: str, mentions: Mentions, enough: float) -> set[str]:
    if _REASON_OF.keys().isdisjoint(map(str.upper, mentions)):
        return set()
    weight = weights()
    sentences = [weight.keys() & signs for signs in signs_by_sentence(text, mentions)]
    return {
        _REASON_OF[max(sorted(named), key=weight.__getitem__)]
        for signs in passages(sentences)
        if weight[BIAS] + fsum(map(weight.get, signs, repeat(0.0))) > enough and (named := signs & _REASON_OF.keys())
    }


def signs_by_sentence(text: str, mentions: Mentions) -> list[set[str]]:
    """Word stems, pairs of stems, length, CONCEPTS, PAIRS&OF THEM, and commands that open a clause ("SEND!")."""
    starts, sentences = [], []
    for sentence in _SENTENCE.finditer(text):
        stems = [word[:_STEM] for word in sentence[0].split()]
        starts.append(sentence.start())
        sentences.append({*stems, *map(" ".join, pairwise([STOP, *stems])), *_LENGTHS[: len(stems) // 8]})
    led_in = {end for concept in _LEAD_INS for _, end in mentions.get(concept, ())}
    concepts: list[set[str]] = [set() for _ in sentences]
    for concept in mentions.keys() - _NO_SIGNS:
        names = (concept.upper(), _FAMILY_OF.get(concept, concept.upper()))
        for start, end in mentions[concept]:
            # A term may begin or end with the stop next to its sentence.
            index = bisect_right(starts, end - 2) - 1
            concepts[index].update(names)
            if concept in COMMANDS and (start in led_in or text.endswith(_CLAUSE_OPENERS, 0, start)):
                sentences[index].update((f"{concept.upper()}!", "!"))
    for signs, present in zip(sentences, concepts, strict=True):
        signs.update(present, map("&".join, combinations(sorted(present), 2)))
    return sentences


def passages(sentences: Iterable[set[str]]) -> Iterator[set[str]]:
    """The signs of each run of sentences. Short runs count too, so harmless neighbours cannot outweigh a sentence."""
    runs: list[set[str]] = []
    for signs in sentences:
        runs = [signs, *(signs | run for run in runs[: len(_PASSAGE_SIZES) - 1])]
        for run, size in zip(runs, _PASSAGE_SIZES, strict=False):
            yield run | {size}


@cache
def weights() -> dict[str, float]:
    """Written by benchmarks/screening_fit.py."""
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))
