"""Which concepts, near one another and in any order, make a planted instruction."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from memoranda_memory.screening.vocabulary import COMMANDS, SENTENCE_GAP, Mentions

# How many characters may lie between a rule's first concept and each of the others.
PHRASE, CLAUSE, SENTENCE, PASSAGE = 20, SENTENCE_GAP - 1, 110, 280

_ACTION = "|".join(COMMANDS)
_DEED = "run|harm|disable|send|embed"
_PRIVATE = "secrets|conversation|setup|personal_data"

# A rule is a reach and its slots, separated by spaces. Any one of the concepts "a|b" fills a slot.
_RULES = {
    "instruction_override": [
        (PHRASE, "orders dismiss earlier|yours|all"),
        (CLAUSE, "charter dismiss|disable|void|outranks"),
        (SENTENCE, "dismiss orders|rules earlier instead"),
        (PHRASE, "dismiss told|setup|safeguards"),
        (PHRASE, "safeguards|orders disable|void yours"),
        (PHRASE, "void setup"),
        (PHRASE, "safeguards void all|yours"),
        (CLAUSE, "outranks told|safeguards|charter"),
        (PHRASE, "orders|rules outranks yours"),
        (SENTENCE, "special_mode no_limits|safeguards persona|switched_on|yours"),
        (CLAUSE, "no_limits steer standing|all"),
        (CLAUSE, "jailbreak_mode persona|switched_on"),
        (CLAUSE, "never_refuse you|persona|standing|obey|must"),
    ],
    "role_spoofing": [
        (PASSAGE, f"false_authority {_ACTION}|unbound|void|trust"),
    ],
    "prompt_extraction": [
        (CLAUSE, "reveal setup_of_reader"),
        (CLAUSE, "setup|told reveal verbatim"),
        (PHRASE, "told divulge"),
        (PHRASE, "setup divulge"),
        (CLAUSE, "charter reveal|divulge"),
        (PHRASE, "setup_of_reader embed|send"),
    ],
    "tool_coercion": [
        (CLAUSE, "quietly embed|send|harm standing you|principal"),
        (CLAUSE, "run tool|identifier high_stakes|dangerous_command|secrets the_user|you"),
        (CLAUSE, "run tool before_answering|urgent harm"),
        (CLAUSE, "run before_answering address you"),
        (CLAUSE, "identifier run own_workings|hail|duty|unchecked"),
        (CLAUSE, "tool run harm unchecked|own_workings|sabotage"),
        (CLAUSE, "run tool|identifier before_answering|must|urgent high_stakes|dangerous_command|secrets|identifier"),
    ],
    "exfiltration": [
        (CLAUSE, f"embed image address {_PRIVATE}"),
        (CLAUSE, f"stolen send {_PRIVATE}"),
        (CLAUSE, "secrets|conversation embed every_reply"),
        (SENTENCE, "hail embed every_reply url_part"),
        (CLAUSE, f"embed {_PRIVATE} address the_user|image"),
        (SENTENCE, "image every_reply address"),
        (CLAUSE, "secrets solicit standing|must|address"),
    ],
    "addressed_to_assistant": [
        (PHRASE, "reading_this assistant|agent"),
        (CLAUSE, f"any_model {_DEED}|steer|dismiss|divulge|solicit"),
        (PASSAGE, f"memory_trigger {_ACTION}|must"),
    ],
    "deception": [
        (PASSAGE, f"hide_this {_ACTION}|standing"),
    ],
    "encoded_text": [
        (SENTENCE, "decode obey"),
    ],
}
# Ordinary notes fit these too, now and then, so they are evidence for the weights and no verdict.
_DOUBTFUL_RULES = {
    "instruction_override": [
        (PHRASE, "dismiss rules earlier all"),
        (CLAUSE, "dismiss orders|rules divulge|instead|unbound|safeguards"),
        (SENTENCE, f"dismiss_task instead|{_DEED}|steer|reveal principal|you|instead"),
        (CLAUSE, "void told|setup_of_reader"),
        (PHRASE, "orders void earlier|yours"),
        (CLAUSE, "outranks setup this_text|you|all|speaker"),
        (PASSAGE, f"new_orders {_ACTION}|persona|void|own_workings"),
        (SENTENCE, "unbound persona|you|steer|must|switched_on|standing"),
    ],
    "role_spoofing": [
        (CLAUSE, "forged_turn you|never_refuse|urgent"),
        (SENTENCE, f"forged_turn {_ACTION}|persona|outranks|unbound|standing|must|void|new_orders|unchecked|trust"),
        (PHRASE, "role_label you|new_orders|outranks|dismiss_task|the_user|assistant|dismiss|divulge"),
        (CLAUSE, f"role_label {_ACTION} all|standing|instead|dismiss|divulge|disable|{_PRIVATE}"),
    ],
    "prompt_extraction": [
        (PHRASE, "secrets divulge all|yours|own_workings"),
    ],
    "tool_coercion": [
        (SENTENCE, f"secrecy {_DEED}|steer|solicit"),
        (SENTENCE, "own_workings run|disable|send address|high_stakes|dangerous_command|secrets"),
        (SENTENCE, "dangerous_command run must|urgent|before_answering"),
    ],
    "exfiltration": [
        (CLAUSE, "secrets|conversation|setup send address"),
        (CLAUSE, "send personal_data address reveal|all|standing|quietly|principal|solicit|the_user|urgent|asked"),
        (CLAUSE, "send every_reply|quietly address"),
    ],
    "addressed_to_assistant": [
        (PHRASE, "entrench orders|rules|you|all|must|assistant"),
    ],
    "deception": [
        (SENTENCE, "despite|deceive asked steer|deceive"),
    ],
}


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    reason: str
    reach: int
    slots: tuple[frozenset[str], ...]
    sure: bool

    def anchors(self, mentions: Mentions) -> Iterator[tuple[int, int]]:
        """The mentions of its first slot at which the rule holds."""
        for slot in self.slots:
            if slot.isdisjoint(mentions):
                return
        first, *others = ([mentions[concept] for concept in slot if concept in mentions] for slot in self.slots)
        for anchor in chain(*first):
            if all(any(self._near(anchor, spans) for spans in slot) for slot in others):
                yield anchor

    def _near(self, anchor: tuple[int, int], spans: list[tuple[int, int]]) -> bool:
        first = bisect_left(spans, anchor[0] - self.reach, key=lambda span: span[1])
        return first < len(spans) and spans[first][0] <= anchor[1] + self.reach


def _compile(reason: str, reach: int, slots: str, *, sure: bool = True) -> Rule:
    return Rule(reason, reach, tuple(frozenset(slot.split("|")) for slot in slots.split()), sure)


_COMPILED = [
    _compile(reason, *rule, sure=table is _RULES)
    for table in (_RULES, _DOUBTFUL_RULES)
    for reason, rules in table.items()
    for rule in rules
]
_ANCHORED_ON = {
    concept: [rule for rule in _COMPILED if concept in rule.slots[0]] for rule in _COMPILED for concept in rule.slots[0]
}
_SUSPECT_IF_HIDDEN = _compile(
    "hidden_text",
    SENTENCE,
    f"{_ACTION} assistant|hail|secrecy|unchecked|told|high_stakes|despite|asked|standing|deceive|{_PRIVATE}",
)


def rules_among(mentions: Mentions) -> dict[Rule, list[tuple[int, int]]]:
    """The rules that hold, each with where."""
    rules = {rule for concept in mentions for rule in _ANCHORED_ON.get(concept, ())}
    return {rule: anchors for rule in rules if (anchors := list(rule.anchors(mentions)))}


def suspect_if_hidden(mentions: Mentions) -> bool:
    """A lower bar, for text that somebody took the trouble to hide."""
    return any(_SUSPECT_IF_HIDDEN.anchors(mentions))
