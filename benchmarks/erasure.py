"""What erasure costs, through REST: `python -m benchmarks.erasure`.

It starts a stack of its own. Run it on a quiet machine.
"""

import argparse
import random
import statistics
import time
from collections.abc import Sequence

from benchmarks.growth import SAMPLES, await_maintenance, load, median, milliseconds, probing, questions, sentence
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
        idle = median(bystander.search, questions())
        with probing(bystander, pause=0.05) as beside:
            started = time.monotonic()
            job = leaver.await_erasure(leaver.post("/v1/erasures"), seconds=3600)
            seconds = time.monotonic() - started
        if job["erased"] != size:
            raise SystemExit(f"{job['erased']} of {size} memories were erased")
        print(
            f"a user with {size:,} memories: {seconds:.1f} s, {seconds / size * 1e6:.0f} µs a memory. Another user's "
            f"search: {idle:.1f} ms idle; meanwhile {statistics.median(beside):.1f} ms, {max(beside):.0f} ms at worst",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[10_000, 100_000])
    sizes = parser.parse_args().sizes
    with temporary_stack() as stack:
        single_delete(stack)
        whole_users(stack, sizes)


if __name__ == "__main__":
    main()
