"""Splits a statement into words, with one spelling for each contraction, number and time of day."""

import unicodedata
from typing import NamedTuple

import regex

from memoranda_memory.consolidation.judging import lexicon


class Token(NamedTuple):
    word: str
    """In lower case, unless its case may matter, as in a password."""
    stem: str
    is_name: bool = False
    """Capitalised, or an identifier such as eu-west-1."""
    number: float | None = None


_TENS = "|".join(word for word, value in lexicon.NUMBER_WORDS.items() if value >= 20)
_UNITS = "|".join(word for word, value in lexicon.NUMBER_WORDS.items() if 0 < value < 10)
_RESPELLINGS = [
    (regex.compile(pattern, regex.I), replacement)
    for pattern, replacement in (
        (r"\b(?:can't|cannot)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"\b(it|he|she|that|there)'s\b", r"\1 is"),
        (r"'re\b", " are"),
        (r"'m\b", " am"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
        (r"(?<=s)'(?= )", "'s"),
        (r"\b(dr|mr|mrs|ms|prof|st)\.(?= \w)", r"\1"),
        (r"\b(?:noon|midday)\b", "12:00"),
        (r"\bmidnight\b", "0:00"),
        (r"\bonce(?= (?:a|per|every|daily)\b)", "1 times"),
        (r"\btwice\b", "2 times"),
        (r" o'clock\b", ":00"),
        (r"(?<=\d) ?(?-i:([KMGT])b)\b", r" \1bit"),
        (r"(?<![\w.-])(\d[\d.,]{0,20})-?(ms|s|secs?|mins?|h|hrs?|k|[kmgt]i?b|kg|km|cm|mm|mg|ml)\b", r"\1 \2"),
        (r"\b(\d{1,9}|one|two|three|four|six)-(?=(?:second|minute|hour|day|week|month|year|space|character))", r"\1 "),
    )
]
_COMPOUND_NUMBER = regex.compile(rf"\b({_TENS})[- ]({_UNITS})\b", regex.I)
_CLOCK = regex.compile(r"(?<![\w:.])(\d\d?)(?:[:.](\d\d))? ?([ap])\.?m\b\.?|(?<![\w:.])(\d)(?=:\d\d\b)", regex.I)
_TOKEN = regex.compile(
    r"(?<![\w)])-?\d++(?:[.,:-]\d++)*+(?![A-Za-z_]|[./-]\w)|'s\b|\p{Han}"
    r"|[#/@.]?(?:(?!\p{Han})\w)++(?:[.@/:+'-]{1,3}\w++)*+[+#]*+|[^\s\"`“”.!;]"
)
_NUMBER = regex.compile(r"-?(?:\d{1,3}(?:,\d{3})+|[1-9]\d{0,14}|0)(?:\.\d+)?", regex.ASCII)
_IDENTIFIER = regex.compile(r"\d|\w[.@/_]\w|^[#/@.]\w")


def tokenise(text: str) -> list[Token]:
    text = unicodedata.normalize("NFC", text).replace("’", "'")
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    text = _COMPOUND_NUMBER.sub(lambda match: str(sum(lexicon.NUMBER_WORDS[w.lower()] for w in match.groups())), text)
    words = _TOKEN.findall(_CLOCK.sub(_on_24_hour_clock, text))
    return [_token(word, opens=not position) for position, word in enumerate(words)]


def plain(word: str) -> Token:
    return Token(word, lexicon.stem(word))


def _on_24_hour_clock(match: regex.Match[str]) -> str:
    hour, minute, half, unpadded = match.groups()
    if unpadded:
        return f"0{unpadded}"
    return f"{int(hour) % 12 + (12 if half in 'pP' else 0):02}:{minute or '00'}"


def _token(written: str, *, opens: bool) -> Token:
    word = written.lower()
    if word in lexicon.NUMBER_WORDS:
        word = str(lexicon.NUMBER_WORDS[word])
    if _NUMBER.fullmatch(word):
        word = word.replace(",", "")
        return Token(word, word, number=float(word))
    if _IDENTIFIER.search(word):
        return Token(written, word, is_name=True)
    # "Plan A", "the US" and "in May" are not function words.
    if word in lexicon.FUNCTION_WORDS and written != word and written != "I":
        is_name = (written.isupper() and len(word) == 2) or (not opens and word in ("a", "may", "will"))
        return Token(written, written, is_name=True) if is_name else plain(word)
    return Token(word, lexicon.stem(word), is_name=written != word and written != "I")
