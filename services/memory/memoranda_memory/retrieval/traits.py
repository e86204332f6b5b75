"""What ranking knows of a memory: 64 bytes that the index returns with each hit. They hold no text."""

import math
import re
import struct
from collections.abc import Callable, Sequence

import numpy as np

from memoranda_memory.memories.record import Memory
from memoranda_memory.retrieval.facets import microseconds
from memoranda_memory.text.sentences import sentences
from memoranda_memory.text.terms import terms

Keyed = Callable[[str], int]

TRAITS = np.dtype(
    [
        ("run", "<i8"),  # 0 outside a run
        ("time", "<i8"),
        ("position", "<u4"),
        ("fingerprint", "<u4"),
        ("speaker", "<u2", 2),  # the first and the last word of the name; 0 without one
        ("substance", "u1"),  # this and the next two are shares of FULL
        ("asking", "u1"),
        ("doubt", "u1"),
        ("flags", "u1"),
        ("signature", "u1", 32),  # a Bloom filter of its terms
    ]
)
_LAYOUT = struct.Struct("<qqIIHHBBBB32s")
_FINGERPRINT = 3
FULL = 255
TELLS_TIME, HAS_NAME, DATED = 1, 2, 4

_FULL_LENGTH = 40  # terms; an entry gains nothing by being longer
_SIGNATURE_TERMS = 48  # more would fill the filter, which would then match every term
_TIME_WORDS = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|(?:last|next) \w+|this (?:morning|evening|weekend)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:year|month|week)s?|(?:19|20)\d\d)\b"
)
# Inside a sentence and not set off by a comma, so not someone who is merely being addressed.
_NAME = re.compile(r"""[a-z] (?<![Hh]ey )(?<![Hh]i )(?<!hanks )["'“]?[A-Z][a-z]""")
_FIGURE_OR_TITLE = re.compile(r'[\d"“]')
_OWN_PAST = re.compile(
    r"\b(?:i|we) (?:just |recently |finally |also )?(?:\w+ed|went|got|had|took|made|saw|met|bought|won|did|was|were)\b"
)


def traits_of(memory: Memory, content_terms: Sequence[str], keyed: Keyed) -> bytes:
    content = memory.content
    lowered, has_name = content.lower(), bool(_NAME.search(content))
    speaker = [speaker_code(keyed(term)) for term in speaker_terms(memory.speaker)] or [0]
    signature = 0
    for term in list(dict.fromkeys(content_terms))[:_SIGNATURE_TERMS]:
        first, second = signature_bits(keyed(term))
        signature |= 1 << first | 1 << second
    return _LAYOUT.pack(
        run_code(memory, keyed),
        microseconds(memory.occurred_at or memory.created_at),
        memory.position or 0,
        fingerprint(content, keyed),
        speaker[0],
        speaker[-1],
        round(FULL * _substance(lowered, len(content_terms), has_name)),
        round(FULL * _share_of_questions(content)),
        round(FULL * _doubt(memory)),
        TELLS_TIME * bool(_TIME_WORDS.search(lowered))
        + HAS_NAME * has_name
        + DATED * (memory.occurred_at is not None or memory.position is not None),
        signature.to_bytes(32, "little"),
    )


def describes_content(traits: bytes, memory: Memory, keyed: Keyed) -> bool:
    """False while the index still holds an earlier text, by whose words the memory must not be found."""
    return bool(_LAYOUT.unpack(traits)[_FINGERPRINT] == fingerprint(memory.content, keyed))


def run_code(memory: Memory, keyed: Keyed) -> int:
    """Stands for the run in the index. Entries shared at another level keep their place in it."""
    return 0 if memory.position is None else keyed(f"run:{memory.run_key}")


def fingerprint(text: str, keyed: Keyed) -> int:
    return keyed(text.strip()) & 0xFFFFFFFF


def speaker_terms(speaker: str | None) -> list[str]:
    return terms(speaker) if speaker else []


def speaker_code(keyed_term: int) -> int:
    return keyed_term % 0xFFFF + 1


def signature_bits(keyed_term: int) -> tuple[int, int]:
    return keyed_term >> 16 & 0xFF, keyed_term >> 24 & 0xFF


def _substance(lowered: str, term_count: int, has_name: bool) -> float:
    """Small talk is short, has no particulars, and tells of nothing that the speaker did."""
    length = min(1, math.log1p(term_count) / math.log1p(_FULL_LENGTH))
    particulars = has_name or bool(_FIGURE_OR_TITLE.search(lowered))
    return 0.6 * length + 0.25 * particulars + 0.15 * bool(_OWN_PAST.search(lowered))


def _share_of_questions(content: str) -> float:
    if not any(mark in content for mark in "?？؟"):
        return 0
    return sum(len(sentence) for sentence in sentences(content) if sentence[-1] in "?？؟") / len(content)


def _doubt(memory: Memory) -> float:
    """The part of trust that changes only when the memory does, so that evaluations repeat."""
    return (1 - memory.confidence + (memory.review_state == "stale") + (memory.superseded_at is not None)) / 3
