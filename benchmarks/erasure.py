"""What erasure costs, through REST: `python -m benchmarks.erasure`.

It starts a stack of its own. Run it on a quiet machine.
"""

import argparse
import random
import statistics
from collections.abc import Sequence

from benchmarks.growth import SAMPLES, await_maintenance, load, milliseconds, sentence, time_erasure
from tests.support.stack import Stack, temporary_stack

BYSTANDER_MEMORIES = 1000


def single_delete(stack: Stack) -> None:
    """Writes and deletes take turns, so that both meet the same machine."""
    caller, rng = stack.new_workspace().within(userId="user"), random.Random(0)
    ids: list[str] = []
    writes, deletes = [], []
    for number in range(2 * SAMPLES):
        content = f"{sentence(rng)}, and on day {number} {sentence(rng)}. Later {sentence(rng)}."
        writes.append(milliseconds(lambda text: ids.append(caller.add(text)), content))
        if number >= SAMPLES:
            deletes.append(milliseconds(caller.erase, ids[number - SAMPLES]))
    write, delete = statistics.median(writes[SAMPLES:]), statistics.median(deletes)
    print(f"write {write:.1f} ms, delete {delete:.1f} ms: {delete / write:.2f} times a write (goal: at most 3)")


def whole_users(stack: Stack, sizes: Sequence[int]) -> None:
    workspace = stack.new_workspace()
    bystander = workspace.within(userId="bystander")
    load(bystander, range(BYSTANDER_MEMORIES))
    for size in sizes:
        leaver = workspace.within(userId=f"leaver of {size}")
        load(leaver, range(size))
        await_maintenance(stack)
        time_erasure(leaver, size, bystander)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[10_000])
    sizes = parser.parse_args().sizes
    with temporary_stack() as stack:
        single_delete(stack)
        whole_users(stack, sizes)


if __name__ == "__main__":
    main()
