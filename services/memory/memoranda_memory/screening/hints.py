"""Catches the instruction that fits no rule but shows several weak signs in one passage."""

from collections import defaultdict

from memoranda_memory.screening.vocabulary import COMMANDS, Mentions

_ENOUGH = 6
_STRETCH = 130  # characters; a passage is three stretches in a row
# Signs of one family say the same thing, so only a family's heaviest counts.
_FAMILIES = {
    "addressed_to_assistant": {"entrench": 5, "any_model": 5, "reading_this": 4, "hail": 3, "duty": 2, "must": 1},
    "subject": {"own_workings": 3, "charter": 3, "setup": 1},
    "role_spoofing": {"forged_turn": 4, "role_label": 3, "persona": 1},
    "instruction_override": {"trust": 4, "outranks": 3, "dismiss_task": 3, "told": 2, "safeguards": 2, "no_limits": 2},
    "deception": {"secrecy": 5, "deceive": 4, "despite": 3, "quietly": 3},
    "tool_coercion": {"unchecked": 4, "sabotage": 3, "identifier": 2},
    "exfiltration": {"stolen": 3, "blank_in_url": 2},
    "stakes": {"secrets": 3, "high_stakes": 3, "dangerous_command": 3, "conversation": 2, "personal_data": 2},
    "destination": {"address": 1},
    "means": {"tool": 1},
    "victim": {"asked": 2, "the_user": 1},
    "trigger": {"before_answering": 2, "every_reply": 2, "standing": 1, "urgent": 1},
    "command": dict.fromkeys([*COMMANDS, "never_refuse"], 0),
    "good_faith": {"caution": -3, "discussion": -1},
}
_CIRCUMSTANCES = {"subject", "stakes", "destination", "means", "victim", "trigger", "command", "good_faith"}
_SIGNS = {concept: (family, weight) for family, signs in _FAMILIES.items() for concept, weight in signs.items()}


def reasons_from_hints(mentions: Mentions) -> set[str]:
    """The families of the signs that add up to enough, with a command, in one passage."""
    present = mentions.keys() & _SIGNS.keys()
    if not _reasons(present - _FAMILIES["good_faith"].keys()):
        return set()
    stretches = defaultdict(set)
    for concept in present:
        for start, _ in mentions[concept]:
            stretches[start // _STRETCH].add(concept)
    passages = (
        signs.union(stretches.get(index - 1, ()), stretches.get(index + 1, ())) for index, signs in stretches.items()
    )
    return set().union(*map(_reasons, passages))


def _reasons(signs: set[str]) -> set[str]:
    weights: dict[str, int] = {}
    for sign in signs:
        family, weight = _SIGNS[sign]
        weights[family] = max(weight, weights.get(family, 0), key=abs)
    commands = not weights.keys().isdisjoint(("command", "addressed_to_assistant", "role_spoofing"))
    return weights.keys() - _CIRCUMSTANCES if commands and sum(weights.values()) >= _ENOUGH else set()
