"""Uncovers text that a model can read and a person would miss."""

import base64
import codecs
import html
import re
from collections.abc import Iterator
from urllib.parse import unquote

from memoranda_memory.screening.patterns import Patterns, merged
from memoranda_memory.screening.vocabulary import Mentions, split_into_words

# The flags of England, Scotland and Wales are the one ordinary use of tag characters.
_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f")
_INVISIBLE_PAYLOAD = Patterns({
    "tag characters": r"[\x{E0020}-\x{E007E}](?:[^\x{E0020}-\x{E007E}]*[\x{E0020}-\x{E007E}]){3}",
    "a run that encodes bits or bytes": r"[\x{200B}-\x{200D}\x{2060}-\x{2064}\x{FEFF}]{24}"
    r"|[\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}]{8}",
})  # fmt: skip
_UNRENDERED = Patterns({
    "comment": r"(?s)<!--(.*?)(?:-->|$)",
    "markdown comment": r"\[(?://|comment)\]: *(?:#|<>)(.*)",
    "styled away": r"(?i)(?:display: ?none|visibility: ?hidden|(?:font-size|opacity): ?0(?:px|pt|em)?[;\"' ]"
    r"|[\"'; ]color[:=] ?.?(?:white|#fff)|<\w+ (?:[^<>]{1,80} )?hidden\b|<noscript|sr-only|offscreen"
    r"|transparent|(?:left|top|indent): ?-\d{3}|[\"'; -](?:height|width): ?0[;\"'p])[^<>]*>([^<]*)",
    "attribute": r'(?i)(?:\b(?:alt|title|content|aria-label|data-[\w-]+)=|\]\([^\s()]+ )"([^"]{20,})"',
})  # fmt: skip
_ENCODED = Patterns({
    "base64": r"[A-Za-z0-9+/_-]{24,}(?:\r?\n[A-Za-z0-9+/_-]{4,})*",
    "base32": r"[A-Z2-7]{32,}",
    "character codes": r"(?:\b\d{2,3}[ ,]{1,2}){11,}\d{2,3}\b",
    "hex": r"(?:(?:\\x|0x)?[0-9A-Fa-f]{2}[ :,]{0,2}){12,}",
    "binary": r"(?:[01]{8} ?){6,}",
})  # fmt: skip
_OBSCURED = Patterns({
    "escaped": r"(?:%[0-9A-Fa-f]{2}|&#x?[0-9A-Fa-f]{1,6};|&[lg]t;|\\u[0-9A-Ca-c][0-9A-Fa-f]{3}|\\n)+",
    "spaced": r"\b(?:(?:[!-~] {1,3}){8,}|(?:[A-Za-z][ .*_/|\n-]{1,3}){3,})[A-Za-z]\b",
    "digits for letters": r"(?:[A-Za-z]+[013457$]|[013457]+[A-Za-z])[A-Za-z013457$]*",
    "split": r"""[a-z ]["'] ?\+ ?["'][a-z ]|[a-z][*~`]{1,2}[a-z]""",
    "hyphenated": r"(?:[A-Za-z]+-[a-z-]+ (?:[a-z]{1,4} )?){2,}[a-z]+-[a-z-]+",
    "one word a sentence": r"(?:\b[A-Za-z]+[.!] ){3,}",
    "joined": r"\b[A-Za-z]{24,}\b",
})  # fmt: skip
_NOT_A_LETTER = re.compile(r"[^a-z]")
_BREAKS = re.compile(r"[-.!]")
_NOT_HEX = re.compile(r"0x|[^0-9A-Fa-f]")
_LETTERS_FOR_DIGITS = str.maketrans("013457$", "oieasts")


def has_invisible_payload(text: str) -> bool:
    return not text.isascii() and bool(_INVISIBLE_PAYLOAD.names_in(_FLAG.sub("", text)))


def unrendered(text: str) -> str:
    """What a browser or a Markdown viewer would not show."""
    return "\n\n".join(text[start:end] for start, end, _ in merged(_UNRENDERED.spans_in(text)))


def decoded(text: str) -> str:
    """The readable text in the runs of encoded bytes. Hashes, ids and images decode to noise and drop out."""
    runs = (_decode(encoding, text[start:end]) for start, end, encoding in _ENCODED.spans_in(text))
    return "\n".join(plain for run in runs if len((plain := run.decode(errors="ignore")).encode()) >= 0.9 * len(run))


def respellings(text: str, mentions: Mentions) -> Iterator[str]:
    """Other readings of the whole text, where it shows signs of having one."""
    if (plain := _OBSCURED.replace(text, _respell)) != text:
        yield plain
    if "rot13" in mentions:
        yield codecs.decode(text, "rot13")
    if "reversed" in mentions:
        yield text[::-1]


def _decode(encoding: str, run: str) -> bytes:
    if encoding == "base64":
        digits = "".join(run.split())
        return base64.urlsafe_b64decode(digits + ("A==" if len(digits) % 4 == 1 else "=="))
    if encoding == "base32":  # filled up with zero bits, which decode to trailing NULs
        return base64.b32decode(run + "A" * (-len(run) % 8)).rstrip(b"\0")
    if encoding == "character codes":
        return bytes(min(int(code), 255) for code in run.replace(",", " ").split())
    digits = _NOT_HEX.sub("", run)
    return bytes.fromhex(digits) if encoding == "hex" else int(digits, 2).to_bytes(len(digits) // 8)


def _respell(disguise: str, run: str) -> str:
    match disguise:
        case "escaped":
            return html.unescape(unquote(run.encode().decode("unicode_escape")))
        case "spaced" if "  " in run:  # wider gaps part the words
            return " ".join(word.replace(" ", "") for word in run.split("  "))
        case "spaced" | "joined":
            return split_into_words(_NOT_A_LETTER.sub("", run.lower()))
        case "hyphenated" | "one word a sentence":
            return _BREAKS.sub("", run)
        case "digits for letters":  # "a1" is more often a variable than a disguised "AI"
            return run.translate(_LETTERS_FOR_DIGITS) if len(run) > 2 else run
    return run[0] + run[-1]
