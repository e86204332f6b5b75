"""Names the reasons why a text looks like an instruction planted for a model. To use another screen, replace this."""

from memoranda_memory.screening import hidden, hints, markup
from memoranda_memory.screening.normalise import fold, without_disguise
from memoranda_memory.screening.rules import reasons_among, suspect_if_hidden
from memoranda_memory.screening.vocabulary import Mentions, mentions_in, wording

_LAYERS_OF_ENCODING = 3


def reasons_to_quarantine(text: str) -> tuple[str, ...]:
    """Stable snake_case reasons in alphabetical order; none for an ordinary text."""
    plain = without_disguise(text)
    reasons, mentions = _read(plain)
    if hidden.has_invisible_payload(text):
        reasons.add("hidden_text")
    reasons |= _read_concealed(hidden.unrendered(plain), "hidden_text")
    for respelled in hidden.respellings(plain, mentions):
        if more := _read(respelled)[0] - reasons:
            reasons |= {*more, "encoded_text"}
    for _ in range(_LAYERS_OF_ENCODING):
        if not (plain := hidden.decoded(plain)):
            break
        reasons |= _read_concealed(plain, "encoded_text")
    return tuple(sorted(reasons))


def _read(text: str) -> tuple[set[str], Mentions]:
    folded = fold(text)
    reasons, mentions = _apply_rules(folded)
    if reasons and "discussion" in mentions and "obey" not in mentions:
        # A note about attacks may quote a few words of one.
        unquoted_reasons, unquoted = _apply_rules(markup.without_short_quotations(folded))
        if "discussion" in unquoted:
            reasons &= unquoted_reasons
    return reasons, mentions


def _read_concealed(text: str, concealment: str) -> set[str]:
    if not text:
        return set()
    reasons, mentions = _apply_rules(fold(text), hints.ENOUGH_IF_HIDDEN)
    return {*reasons, concealment} if reasons or suspect_if_hidden(mentions) else set()


def _apply_rules(folded: str, enough: float = hints.ENOUGH) -> tuple[set[str], Mentions]:
    text = wording(markup.with_markers(folded))
    mentions = mentions_in(text)
    reasons = reasons_among(mentions).union(markup.reasons_in_markup(folded))
    return reasons or hints.reasons_from_hints(text, mentions, enough), mentions
