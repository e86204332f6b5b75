"""Waiting for what happens in the background."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def eventually(check: Callable[[], T | None], seconds: float = 60) -> T:
    """Call `check` until it returns something true, and return that.

    The last call begins after `seconds`, so a pause of the machine cannot use up the time.
    """
    give_up_at = time.monotonic() + seconds
    while True:
        is_last = time.monotonic() > give_up_at
        if result := check():
            return result
        if is_last:
            raise TimeoutError(f"after {seconds} s, {check} still returns {result!r}")
        time.sleep(0.02)
