"""When to try a delivery again."""

import random
import time
from email.utils import mktime_tz, parsedate_tz

MINUTE, HOUR = 60, 3600
# The schedule that Standard Webhooks suggests: ten attempts in about 75 hours.
DELAYS = (5, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR, 20 * HOUR, 24 * HOUR)
JITTER = 0.2


def next_delay(attempts: int, retry_after: str = "") -> float | None:
    """Seconds until the next attempt, or None after the last. `Retry-After` can lengthen it, up to a day."""
    if attempts > len(DELAYS):
        return None
    scheduled = DELAYS[attempts - 1] * random.uniform(1 - JITTER, 1 + JITTER)
    return max(scheduled, min(_seconds_of(retry_after), DELAYS[-1]))


def _seconds_of(retry_after: str) -> float:
    try:
        if retry_after.isdecimal():
            return float(retry_after)
        date = parsedate_tz(retry_after)
        return mktime_tz(date) - time.time() if date else 0
    except (ValueError, OverflowError):
        return 0
