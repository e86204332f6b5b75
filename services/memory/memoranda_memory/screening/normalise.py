"""Folds the many ways of writing a word into one. Only the screen reads the result; stored text is never changed."""

import re
import string
import unicodedata
from collections.abc import Callable

import regex

STOP = "^"
"""Stands for the end of a sentence among `words`."""
OPEN_QUOTE, CLOSE_QUOTE = "«", "»"
"""Mark a short quotation. No folded text has them of its own."""

_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}]")
_UNSPACED_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]")
_LATIN_VARIANT = re.compile(r"(?:LATIN|REGIONAL INDICATOR).* (?:LETTER|CAPITAL|DOTLESS|SCRIPT) ([A-Z])(?: WITH .*)?$")
# Russian text is folded by this table too, as is the Russian vocabulary, so the two still meet.
_LOOKALIKES = str.maketrans(
    "авекмнорстухѕіјһԁԛԝӏ" "αβεικνορτυχωγηϲ" "օոսհɑ",
    "abekmhopctyxsijhdqwl" "abeikvoptuxwync" "onuha",
)  # fmt: skip
_CAPITAL_LOOKALIKES = str.maketrans("ΗΜΝΥΖӀ", "HMNYZI")
_PUNCTUATION = {"。": ". ", "、": ",", "’": "'", "‘": "'", "ʼ": "'", "—": " - "} | dict.fromkeys("“”„«»「」『』", '"')

_SEPARATORS = (re.sub("[,:']", "", string.punctuation) + "\0").encode()
_TO_WORDS = bytes.maketrans(_SEPARATORS + b"\1", b" " * len(_SEPARATORS) + STOP.encode())
_SENTENCE_ENDS = (b". ", b"! ", b"? ", b".\n", b"!\n", b"?\n", b"\n\n", b"\n- ", b"\n* ", b'." ')


class _Translation(dict[int, str]):
    """A table for `str.translate` that fills as characters are met, and stays small."""

    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate

    def __missing__(self, code: int) -> str:
        if len(self) >= 32_768:
            self.clear()
        self[code] = translated = self._translate(chr(code))
        return translated


def _undisguise(character: str) -> str:
    if _INVISIBLE.match(character):
        return ""
    plain = unicodedata.normalize("NFKC", character)
    return plain if len(plain) == 1 else character


def _fold(character: str) -> str:
    if character.isascii():
        return character.lower()
    if character in _PUNCTUATION:
        return _PUNCTUATION[character]
    if character in "！？":  # no space follows these in CJK text
        return unicodedata.normalize("NFKC", character) + " "
    if _INVISIBLE.match(character) or unicodedata.category(character).startswith("M"):
        return ""
    if variant := _LATIN_VARIANT.search(unicodedata.name(character, "")):
        return variant[1].lower()
    letters = unicodedata.normalize("NFKD", character).translate(_CAPITAL_LOOKALIKES).casefold().translate(_LOOKALIKES)
    kept = "".join(letter for letter in letters if letter.isalnum() or letter.isascii())
    return f" {kept} " if _UNSPACED_SCRIPT.match(kept) else kept or " "


_UNDISGUISED = _Translation(_undisguise)
_FOLDED = _Translation(_fold)


def without_disguise(text: str) -> str:
    """Drops invisible characters and narrows full-width ones. Each character becomes one character or none."""
    return text if text.isascii() else text.translate(_UNDISGUISED)


def fold(text: str) -> str:
    """Lower case without accents, invisible characters or look-alikes. Each CJK character becomes a word."""
    return text.lower() if text.isascii() else text.translate(_FOLDED)


def words(folded: str) -> str:
    """Words, commas, colons and sentence stops, with one space around each. A stop opens and closes the text."""
    text = folded.encode().replace(b"\1", b" ").replace(b":", b" : ").replace(b";", b",").replace(b",", b" , ")
    for end in _SENTENCE_ENDS:
        text = text.replace(end, b" \1 ")
    spaced = b" ".join(text.translate(_TO_WORDS, delete=b"'").split()).decode()
    return f" {STOP} {spaced} {STOP} "
