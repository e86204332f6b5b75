"""How soon `memoranda up` is ready once it is set up, and how much memory it holds when idle.

python -m benchmarks.startup [--starts 5]
"""

import argparse
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.support.stack import SERVICES, Stack, temporary_stack

IDLE_SECONDS = 5


def seconds_to_start(stack: Stack) -> float:
    began = time.perf_counter()
    try:
        stack.start()
        return time.perf_counter() - began
    finally:
        stack.stop()


def report_idle_memory() -> None:
    with temporary_stack() as stack:
        admin = stack.new_workspace()
        admin.add("The model is loaded and has run")
        admin.search("model")
        time.sleep(IDLE_SECONDS)
        resident = {name: stack.process(name).memory_info().rss / 1e6 for name in SERVICES}
        each = ", ".join(f"{name} {megabytes:.0f}" for name, megabytes in resident.items())
        print(f"five services, resident: {sum(resident.values()):.0f} MB ({each})")
        assert stack.supervisor
        supervisor = psutil.Process(stack.supervisor.pid)
        # Proportional sizes count a shared page once, which matters for Postgres's many processes.
        total = sum(process.memory_full_info().pss for process in [supervisor, *supervisor.children(recursive=True)])
        print(f"with Postgres and the supervisor, proportional: {total / 1e6:.0f} MB")


def report_start_times(starts: int) -> None:
    first, later = [], []
    for _ in range(starts):
        with TemporaryDirectory() as folder:
            stack = Stack(Path(folder))
            first.append(seconds_to_start(stack))
            later.append(seconds_to_start(stack))
    for name, seconds in (("new folder", first), ("existing folder", later)):
        print(f"ready, {name}: median {statistics.median(seconds):.1f} s, slowest {max(seconds):.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=5)
    arguments = parser.parse_args()
    report_idle_memory()  # first, because it also makes any download
    report_start_times(arguments.starts)
