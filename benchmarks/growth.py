"""How the cost of each request grows with the data, through REST: `python -m benchmarks.growth`.

It starts a stack of its own. Run it on a quiet machine.
"""

import argparse
import itertools
import random
import statistics
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from tests.support.caller import Caller
from tests.support.stack import Stack, temporary_stack

SMALL = 1000
BATCH = 500
RUN_LENGTH = 25
SAMPLES = 200
MEMORIES_PER_NEIGHBOUR = 10
QUIET_SECONDS = 7
"""Longer than the index waits between two looks at whether it needs optimising."""

SPEAKERS = ("Ada", "Ben")
VERBS = "bought sold painted repaired lost found borrowed cleaned ordered measured moved sketched".split()  # noqa: SIM905
THINGS = (  # noqa: SIM905
    "bicycle piano ladder kettle camera tent violin laptop canoe sofa lamp drill passport telescope rug printer "
    "guitar mirror scooter oven helmet wallet fence clock boat easel jacket router tractor suitcase"
).split()
PLACES = "Lisbon Oslo Kyoto Nairobi Lima Perth Quebec Cairo Delhi Naples Austin Seoul Dublin Accra".split()  # noqa: SIM905
NAMES = ["".join(parts) for parts in itertools.product(*[[c + v for c in "bdklmnrt" for v in "aio"]] * 3)]
NAME_WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(NAMES) + 1)))

Argument = TypeVar("Argument")


def sentence(rng: random.Random) -> str:
    """Common words, and a name that follows Zipf's law. Short, since embedding is most of the run's time."""
    (name,) = rng.choices(NAMES, cum_weights=NAME_WEIGHTS)
    return f"{name} {rng.choice(VERBS)} a {rng.choice(THINGS)} in {rng.choice(PLACES)}"


def load(caller: Caller, numbers: range) -> list[str]:
    def batch(start: int) -> list[str]:
        rng = random.Random(start)
        return caller.add_batch(
            {"type": "message", "content": sentence(rng), "speaker": SPEAKERS[n % 2], "runId": f"run{n // RUN_LENGTH}"}
            for n in range(start, min(start + BATCH, numbers.stop))
        )

    with ThreadPoolExecutor(2) as clients:
        return [memory for ids in clients.map(batch, numbers[::BATCH]) for memory in ids]


def questions() -> Iterator[str]:
    rng = random.Random(-1)
    while True:
        yield f"When did {rng.choice(SPEAKERS)} say that {sentence(rng)}?"


def milliseconds(request: Callable[[Argument], object], argument: Argument) -> float:
    started = time.perf_counter()
    request(argument)
    return (time.perf_counter() - started) * 1000


def median(request: Callable[[Argument], object], arguments: Iterable[Argument]) -> float:
    return statistics.median(milliseconds(request, argument) for argument in itertools.islice(arguments, SAMPLES))


def other_requests(caller: Caller, ids: list[str]) -> dict[str, float]:
    """Reads from all over the data. The memories that it deletes leave `ids`."""
    random.Random(0).shuffle(ids)

    def paging(path: str) -> Callable[[object], None]:
        position: dict[str, str] = {}

        def next_page(_: object) -> None:
            page = caller.get(path, **position)
            position.clear()
            position.update({"cursor": page["nextCursor"]} if page["hasMore"] else {})

        return next_page

    return {
        "get": median(caller.read, ids),
        "list": median(paging("/v1/memory"), ids),
        "feed": median(paging("/v1/memory/changesets"), ids),
        "explain": median(caller.explain, ids),
        "delete": median(caller.erase, (ids.pop() for _ in range(SAMPLES // 4))),
    }


@contextmanager
def probing(caller: Caller, pause: float) -> Iterator[list[float]]:
    """Another caller's search times while the block runs."""
    times: list[float] = []
    done = threading.Event()

    def probe() -> None:
        for question in questions():
            times.append(milliseconds(caller.search, question))
            if done.wait(pause):
                return

    with ThreadPoolExecutor(1) as thread:
        probed = thread.submit(probe)
        try:
            yield times
        finally:
            done.set()
        probed.result()


def await_maintenance(stack: Stack) -> None:
    service, last_busy = stack.process("memory"), time.monotonic()
    while time.monotonic() - last_busy < QUIET_SECONDS:
        time.sleep(0.2)
        if service.children():
            last_busy = time.monotonic()


def megabytes(stack: Stack) -> tuple[float, float]:
    """The memory service's own memory, and that together with the files that it has mapped."""
    used = stack.process("memory").memory_info()
    return (used.rss - getattr(used, "shared", 0)) / 1e6, used.rss / 1e6


def report(what: str, before: float, after: float, unit: str = "ms") -> None:
    print(f"{what:<68}{before:>8.2f}{after:>9.2f} {unit}{after / before:>7.2f}x", flush=True)


def time_erasure(leaver: Caller, size: int, bystander: Caller) -> None:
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


def measure(stack: Stack, sizes: Sequence[int], workspaces: int) -> None:
    middle, large = sizes
    small_user, growing_user = (stack.new_workspace().within(userId="user") for _ in range(2))
    load(small_user, range(SMALL))
    ids = load(growing_user, range(SMALL))
    median(small_user.search, questions())  # warms every process up
    alone, at_small = median(small_user.search, questions()), median(growing_user.search, questions())

    ids += load(growing_user, range(SMALL, middle))
    await_maintenance(stack)
    at_middle, memory_at_middle = other_requests(growing_user, ids), megabytes(stack)

    with probing(small_user, pause=0.1) as beside_load:
        started = time.monotonic()
        ids += load(growing_user, range(middle, large))
        rate = (large - middle) / (time.monotonic() - started)
    with probing(small_user, pause=0.1) as beside_maintenance:
        await_maintenance(stack)

    report(f"search, one user's {SMALL:,} -> {large:,} memories", at_small, median(growing_user.search, questions()))
    for request, after in other_requests(growing_user, ids).items():
        report(f"{request}, {middle:,} -> {large:,}", at_middle[request], after)
    for kind, before, after in zip(("own", "resident"), memory_at_middle, megabytes(stack), strict=True):
        report(f"{kind} memory of the memory service, {middle:,} -> {large:,}", before, after, "MB")
    report(f"search, idle -> beside a load of {rate:.0f} memories a second", alone, statistics.median(beside_load))
    print(f"slowest search beside the load and the index's maintenance: {max(beside_load + beside_maintenance):.0f} ms")

    for number in range(workspaces - 2):
        first = large + number * MEMORIES_PER_NEIGHBOUR
        load(stack.new_workspace().within(userId="user"), range(first, first + MEMORIES_PER_NEIGHBOUR))
    await_maintenance(stack)
    report(f"search of a small user, 2 -> {workspaces:,} workspaces", alone, median(small_user.search, questions()))
    time_erasure(growing_user, len(ids), small_user)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[10_000, 100_000], metavar=("MIDDLE", "LARGE"))
    parser.add_argument("--workspaces", type=int, default=1000)
    arguments = parser.parse_args()
    if not SMALL <= arguments.sizes[0] < arguments.sizes[1]:
        parser.error(f"--sizes must rise, from {SMALL} or more")
    with temporary_stack() as stack:
        measure(stack, arguments.sizes, arguments.workspaces)


if __name__ == "__main__":
    main()
