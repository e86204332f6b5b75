"""Estimates tokens without a tokenizer, on the high side: the caller's model is not known."""

import string

UNITS_PER_TOKEN = 20


def _units(byte: int) -> int:
    character = chr(byte)
    if byte >= 0xF0:  # the first byte of an emoji or a rare ideograph
        return 30
    if byte >= 0x80:
        return 10
    if character in string.ascii_lowercase:
        return 6
    if character == " ":
        return 4
    return UNITS_PER_TOKEN


_UNITS_BY_BYTE = bytes(_units(byte) for byte in range(256))


def units_in(text: str) -> int:
    """The text's cost in fractions of a token. Costs add up, so pieces can be priced one at a time."""
    return sum(text.encode().translate(_UNITS_BY_BYTE))


def estimate_tokens(text: str) -> int:
    return -(-units_in(text) // UNITS_PER_TOKEN)
