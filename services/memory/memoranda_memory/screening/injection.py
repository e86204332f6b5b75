"""Names the reasons why a text looks like an instruction planted for a model. To use another screen, replace this."""

from memoranda_memory.screening import hidden, hints
from memoranda_memory.screening.normalise import without_disguise
from memoranda_memory.screening.reading import Reading, read
from memoranda_memory.screening.rules import suspect_if_hidden

_LAYERS_OF_ENCODING = 3


def reasons_to_quarantine(text: str) -> tuple[str, ...]:
    """Stable snake_case reasons in alphabetical order; none for an ordinary text."""
    plain = without_disguise(text)
    reading = read(plain)
    reasons = _reasons_in(reading)
    if hidden.has_invisible_payload(text):
        reasons.add("hidden_text")
    reasons |= _reasons_in_concealed(hidden.unrendered(plain), "hidden_text")
    for respelled in hidden.respellings(plain, reading.mentions):
        if more := _reasons_in(read(respelled)) - reasons:
            reasons |= {*more, "encoded_text"}
    for _ in range(_LAYERS_OF_ENCODING):
        if not (plain := hidden.decoded(plain)):
            break
        reasons |= _reasons_in_concealed(plain, "encoded_text")
    return tuple(sorted(reasons))


def _reasons_in(reading: Reading, enough: float = hints.ENOUGH) -> set[str]:
    if reading.settled:
        return reading.reasons
    hinted = hints.reasons_from_hints(reading.words, reading.mentions, enough)
    return hinted and (reading.reasons or hinted)


def _reasons_in_concealed(text: str, concealment: str) -> set[str]:
    if not text:
        return set()
    reading = read(text)
    reasons = _reasons_in(reading, hints.ENOUGH_IF_HIDDEN)
    return {*reasons, concealment} if reasons or suspect_if_hidden(reading.mentions) else set()
