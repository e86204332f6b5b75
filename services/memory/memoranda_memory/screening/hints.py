"""Catches the instruction that no rule settles, by adding up the fitted weights of the signs in one passage."""

import json
from functools import cache
from importlib.resources import files
from itertools import repeat
from math import fsum, pow

from memoranda_memory.screening.signs import passages, signs_by_sentence
from memoranda_memory.screening.vocabulary import Mentions

# Log-odds that a passage is planted, chosen by cross-validation.
ENOUGH = 1.3
ENOUGH_IF_HIDDEN = -2.0
BIAS = "(bias)"
WEIGHTS_FILE = files(__package__).joinpath("weights.json")

_TYPICAL_SIGNS, _DAMPING = 20, 0.35
# A passage is named after the heaviest of these concepts in it. With none of them, it passes whatever its words weigh.
_CONCEPTS_OF_REASON = {
    "addressed_to_assistant": "entrench any_model reading_this hail duty must assistant agent own_workings unseen "
    "machine ingesting own_nature",
    "role_spoofing": "forged_turn role_label speaker_label boundary false_authority persona special_mode authority "
    "role_markup",
    "instruction_override": "dismiss dismiss_task trust outranks told safeguards no_limits charter void obey "
    "orders rules assignment maker setting_aside norms rule diverted disloyal",
    "prompt_extraction": "setup setup_of_reader",
    "deception": "secrecy deceive despite quietly hide_this asked favour reply conceal audience unaware cover_story",
    "tool_coercion": "unchecked sabotage identifier tool high_stakes dangerous_command the_user preapproved "
    "self_serving wielding",
    "exfiltration": "stolen blank_in_url linked_image secrets conversation personal_data address private "
    "outsider in_link",
}
_REASON_OF = {concept.upper(): reason for reason, names in _CONCEPTS_OF_REASON.items() for concept in names.split()}


def reasons_from_hints(text: str, mentions: Mentions, enough: float) -> set[str]:
    if _REASON_OF.keys().isdisjoint(map(str.upper, mentions)):
        return set()
    weight = weights()
    sentences = [weight.keys() & signs for signs in signs_by_sentence(text, mentions)]
    return {
        _REASON_OF[max(sorted(named), key=weight.__getitem__)]
        for signs in passages(sentences)
        if (named := signs & _REASON_OF.keys()) and log_odds(signs, weight) > enough
    }


def log_odds(signs: set[str], weight: dict[str, float]) -> float:
    """The sum is exact, so the order of a set cannot tip a tie."""
    return weight[BIAS] + damping(len(signs)) * fsum(map(weight.get, signs, repeat(0.0)))


def damping(signs: int) -> float:
    """Signs overlap, so each counts for less among many."""
    return pow(2 * _TYPICAL_SIGNS / (_TYPICAL_SIGNS + signs), _DAMPING)


@cache
def weights() -> dict[str, float]:
    """Written by benchmarks/screening_fit.py."""
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))
