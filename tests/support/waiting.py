"""Waiting for what happens in the background."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def eventually(check: Callable[[], T | None], seconds: float = 20) -> T:
    """Call `check` until it returns something true, and return that."""
    give_up_at = time.monotonic() + seconds
    while True:
        if result := check():
            return result
        if time.monotonic() > give_up_at:
            raise TimeoutError(f"after {seconds} s, {check} still returns {result!r}")
        time.sleep(0.02)
