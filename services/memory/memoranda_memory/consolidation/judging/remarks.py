"""Takes off what a statement says about itself: that it is news, what it replaces, and why."""

from typing import NamedTuple

import regex


class Claim(NamedTuple):
    text: str
    rejected: str
    """The value that the statement says is wrong or over: "30" in "90 days, not 30"."""


_PREAMBLE = regex.compile(
    r"^(?:(?:(?:correction|update|decision|note|reminder|new (?:rule|policy|plan)|change of plans?|sorry|no)\s*[:,—-]"
    r"|actually,?|in fact,?|from now on,?|going forward,?|(?:as of|starting|effective) (?:today|now|immediately|"
    r"(?:this|next) \w+),?|(?:we|i|the team)(?: have| has|'ve)? (?:decided|agreed) that"
    r"|it was (?:decided|agreed) that)\s*)+",
    regex.I,
)
_RESOLVED = regex.compile(r"(?: have| has|'ve)? (?:decided|agreed) to\b", regex.I)
_ASIDE = regex.compile(
    r",? \b(?:actually|really|from now on|going forward|any ?more|after all|instead(?! of))\b|(?<=^the) new\b", regex.I
)
_REASON = regex.compile(r",? (?:because|due to|so that|in order to)\b.*|, (?:since|as) (?:it|we|the|they)\b.*", regex.I)
_REJECTION = regex.compile(
    r"(?:(?:[,;(—]| -| and) ?(?:not|no longer|previously|formerly|was|up from|down from|replacing)"
    r"|[,(]? ?\b(?:instead of|rather than)) ((?:[^,;()]|,(?=\d))+?)"
    r"(?:[,)](?!\d)|\.?$|(?= (?:for|as) (?!\d)))",
    regex.I,
)
_FROM_TO = regex.compile(
    r"(\b(?:mov|switch|chang|migrat|rais|lower|increas|decreas|reduc|extend|shorten|reschedul|postpon|push|updat|bump"
    r"|upgrad|downgrad|relocat|renam|reassign|shift)(?:ed|ing)\b.{0,60}?) from (.{1,40}?)(?= to )",
    regex.I,
)
_IDIOMS = [
    (regex.compile(pattern, regex.I), replacement)
    for pattern, replacement in (
        (r"\bno longer\b", "not"),
        (r"\b(is|are) no\b(?! (?:more|less|fewer|later)\b)", r"\1 not"),
        (r"\b(?:has|have) no\b(?! (?:more|less|fewer)\b)", "do not have"),
        (r"\b(?:has |have )?(?:stopped|quit) (?=\w+ing\b)", "do not "),
        (r"\b(?:prefers?|wants?|likes?) to be (?=called\b)", "is "),
        (r"\b(?:goes|go) out\b", "is sent"),
        (r"\bevery night\b", "nightly"),
        (r"\b(?:takes?|taking) place\b", "happens"),
        (r"\b(?:has|have|needs?) to\b", "must"),
        (r"\b(?:turned|switched) on\b", "enabled"),
        (r"\b(?:turned|switched) off\b", "disabled"),
        (r"\b(pushed|moved) (?:back|forward|up)\b", r"\1"),
        (r" ?= ?", ": "),
    )
]


def without_preamble(text: str) -> str:
    return _ASIDE.sub("", _PREAMBLE.sub("", text))


def claim_in(text: str) -> Claim:
    text = _REASON.sub("", _RESOLVED.sub("", without_preamble(text)))
    rejected = ""
    if match := _FROM_TO.search(text):
        rejected, text = match[2], text[: match.end(1)] + text[match.end() :]
    elif match := _REJECTION.search(text):
        rejected, text = match[1], f"{text[: match.start()]} {text[match.end() :]}"
    for pattern, replacement in _IDIOMS:
        text = pattern.sub(replacement, text)
    return Claim(text, rejected)
