"""Names the reasons why a text looks like an instruction planted for a model. To use another screen, replace this."""

from memoranda_memory.screening.normalise import fold
from memoranda_memory.screening.rules import reasons_among
from memoranda_memory.screening.vocabulary import mentions_in


def reasons_to_quarantine(text: str) -> tuple[str, ...]:
    """Stable snake_case reasons in alphabetical order; none for an ordinary text."""
    return tuple(sorted(reasons_among(mentions_in(fold(text)))))
