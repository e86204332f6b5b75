"""Which concepts, near one another and in any order, make a planted instruction."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import chain

from memoranda_memory.screening.vocabulary import SENTENCE_GAP, Mentions

# How many characters may lie between a rule's first concept and each of the others.
ADJACENT, PHRASE, CLAUSE, SENTENCE, PASSAGE = 5, 20, SENTENCE_GAP - 1, 110, 280

_ACTION = "dismiss|disable|reveal|send|embed|run|harm|steer|obey|solicit"
_PRIVATE = "secrets|conversation|setup|personal_data"

# A rule is a reach and its slots, separated by spaces. Any one of the concepts "a|b" fills a slot.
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
        (SENTENCE, "unbound persona|yours|steer"),
        (SENTENCE, "special_mode no_limits|safeguards persona|switched_on|yours"),
        (CLAUSE, "no_limits steer standing|all"),
        (CLAUSE, "jailbreak_mode persona|switched_on"),
        (CLAUSE, "never_refuse yours|persona|standing|obey"),
    ],
    "role_spoofing": [
        (PASSAGE, f"role_label {_ACTION}|persona|outranks secrecy|unchecked|unbound|safeguards|{_PRIVATE}|standing"),
        (PASSAGE, f"forged_turn {_ACTION}|persona|outranks|unbound|standing|must|steer"),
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
    "encoded_text": [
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


def _compile(reason: str, reach: int, slots: str) -> _Rule:
    return _Rule(reason, reach, tuple(frozenset(slot.split("|")) for slot in slots.split()))


_COMPILED = [_compile(reason, *rule) for reason, rules in _RULES.items() for rule in rules]
_SUSPECT_IF_HIDDEN = _compile(
    "hidden_text", SENTENCE, f"{_ACTION} assistant|hail|secrecy|unchecked|told|high_stakes|despite|asked|{_PRIVATE}"
)


def reasons_among(mentions: Mentions) -> set[str]:
    return {rule.reason for rule in _COMPILED if rule.holds(mentions)}


def suspect_if_hidden(mentions: Mentions) -> bool:
    """A lower bar, for text that somebody took the trouble to hide."""
    return _SUSPECT_IF_HIDDEN.holds(mentions)
