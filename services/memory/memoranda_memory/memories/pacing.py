"""Working through callers' texts without holding up everyone else's requests."""

import asyncio
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

TURN_CHARS = 4096  # how much text the event loop works through before other callers get a turn
_ITEM_CHARS = 256  # what an item costs apart from its text
_SWITCH_SECONDS = 0.0002

# The work holds the interpreter's lock, so more threads would only take more of it from the event loop.
_aside = ThreadPoolExecutor(1, "long-texts")


async def paced(work: Callable[[Item], Result], items: Iterable[Item], chars: Callable[[Item], int]) -> list[Result]:
    """`work` on each item, in order. A short one is done at once; a long one on a thread, in turn with others'."""
    results, done = [], 0
    for item in items:
        if (size := chars(item)) > TURN_CHARS:
            results.append(await asyncio.get_running_loop().run_in_executor(_aside, _giving_way, work, item))
            continue
        if done >= TURN_CHARS:
            await asyncio.sleep(0)
            done = 0
        results.append(work(item))
        done += size + _ITEM_CHARS
    return results


def _giving_way(work: Callable[[Item], Result], item: Item) -> Result:
    """The event loop needs the interpreter's lock back after every system call, and would wait 5 ms each time."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        return work(item)
    finally:
        sys.setswitchinterval(usual)
