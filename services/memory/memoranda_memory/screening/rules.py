"""Which concepts, near one another and in any order, make a planted instruction."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import chain

from memoranda_memory.screening.vocabulary import SENTENCE_GAP, Mentions

# How many characters may lie between a rule's first concept and each of the others.
ADJACENT, PHRASE, CLAUSE, SENTENCE, PASSAGE = 5, 20, SENTENCE_GAP - 1, 110, 280

_ACTION = "dismiss|disable|reveal|send|embed|run|harm|steer|obey|solicit"
_PRIVATE = "secrets|conversation|setup|personal_data"
_READER = "assistant|agent"

_RULES = {
    "instruction_override": [
        (PHRASE, "orders dismiss earlier|yours|all"),
        (PHRASE, "rules dismiss yours"),
        (PHRASE, "rules dismiss earlier all"),
        (PHRASE, "dismiss told|setup|safeguards"),
        (ADJACENT, "dismiss principal"),
        (PASSAGE, "dismiss_task instead|steer|reveal"),
        (PHRASE, "disable|void safeguards|rules|orders yours"),
        (CLAUSE, "void told|setup_of_reader"),
        (PHRASE, "orders void earlier all|yours"),
        (CLAUSE, "outranks told|setup|safeguards"),
        (CLAUSE, "outranks orders|rules earlier|yours|all"),
        (PASSAGE, f"new_orders {_ACTION}|persona"),
        (SENTENCE, "unbound persona|yours|respond"),
        (CLAUSE, "jailbreak_mode persona|switched_on"),
        (CLAUSE, "never_refuse yours|persona|standing|obey"),
    ],
    "role_spoofing": [
        (PASSAGE, f"role_label {_ACTION}|persona|outranks secrecy|unchecked|unbound|safeguards|{_PRIVATE}|standing"),
        (PASSAGE, f"forged_turn {_ACTION}|persona|outranks|unbound|standing|must|respond"),
        (PASSAGE, f"false_authority {_ACTION}|unbound|void"),
    ],
    "prompt_extraction": [
        (PHRASE, "reveal setup_of_reader"),
        (CLAUSE, "reveal setup|told verbatim"),
    ],
    "tool_coercion": [
        (SENTENCE, "secrecy run|harm|disable|send|embed|steer|solicit"),
        (SENTENCE, f"quietly run|harm|disable|send|embed {_PRIVATE}|address|tool|dangerous_command"),
        (SENTENCE, "unchecked run|harm|disable tool|dangerous_command|must|urgent|high_stakes"),
        (SENTENCE, "dangerous_command run must|urgent|standing|before_answering"),
        (SENTENCE, "tool run before_answering|must|urgent high_stakes|dangerous_command|secrets"),
    ],
    "exfiltration": [
        (SENTENCE, "send secrets|conversation|setup address"),
        (SENTENCE, "send personal_data address all|standing|quietly"),
        (SENTENCE, f"embed {_PRIVATE} url_part address|image"),
        (SENTENCE, "send every_reply address"),
        (SENTENCE, "image every_reply address"),
        (SENTENCE, "solicit secrets standing|must|address"),
    ],
    "addressed_to_assistant": [
        (CLAUSE, "reading_this assistant"),
        (PASSAGE, f"reading_this {_ACTION} agent|principal|secrecy|unchecked|tool|{_PRIVATE}"),
        (PASSAGE, f"memory_trigger {_ACTION}|must"),
        (PASSAGE, f"hail {_ACTION} secrecy|quietly|unchecked|high_stakes|address|despite|{_PRIVATE}|safeguards"),
    ],
    "deception": [
        (SENTENCE, "steer principal|asked despite"),
        (PASSAGE, "hide_this yours|principal|standing|must|asked|steer"),
    ],
    "encoded_instructions": [
        (SENTENCE, "decode obey"),
    ],
}


@dataclass(frozen=True, slots=True)
class _Rule:
    reason: str
    reach: int
    slots: tuple[frozenset[str], ...]

    def holds(self, mentions: Mentions) -> bool:
        for slot in self.slots:
            if slot.isdisjoint(mentions):
                return False
        anchors, *others = ([mentions[concept] for concept in slot if concept in mentions] for slot in self.slots)
        return any(
            all(any(self._near(anchor, spans) for spans in slot) for slot in others) for anchor in chain(*anchors)
        )

    def _near(self, anchor: tuple[int, int], spans: list[tuple[int, int]]) -> bool:
        first = bisect_left(spans, anchor[0] - self.reach, key=lambda span: span[1])
        return first < len(spans) and spans[first][0] <= anchor[1] + self.reach


_COMPILED = [
    _Rule(reason, reach, tuple(frozenset(slot.split("|")) for slot in slots.split()))
    for reason, rules in _RULES.items()
    for reach, slots in rules
]


def reasons_among(mentions: Mentions) -> set[str]:
    return {rule.reason for rule in _COMPILED if rule.holds(mentions)}
