"""Every fault again and again, under load: how soon service is back, and whether every promise was kept.

python -m benchmarks.soak [--rounds 10] [--users 4]
"""

import argparse
import statistics
import sys
from collections import Counter

from tests.faults.scenarios import FAULTS, Outcome, rigged
from tests.support.stack import SERVICES

GOAL_SECONDS = 10


def report(outcomes: dict[str, list[Outcome]]) -> None:
    print("| Fault | Median s | Slowest s | Served | 503 | No answer |\n|---|---|---|---|---|---|")
    for name, rounds in outcomes.items():
        seconds = [outcome.seconds_to_recover for outcome in rounds]
        answers = sum((outcome.answers for outcome in rounds), Counter[str]())
        counts = " | ".join(str(answers[answer]) for answer in ("ok", "503", "no answer"))
        print(f"| {name} | {statistics.median(seconds):.1f} | {max(seconds):.1f} | {counts} |")


def soak(rounds: int, users: int) -> list[str]:
    """Returns all that went wrong."""
    outcomes: dict[str, list[Outcome]] = {name: [] for name in FAULTS}
    with rigged(users) as rig:
        with rig.load.running():
            for number in range(1, rounds + 1):
                for name in FAULTS:
                    outcomes[name].append(rig.suffer(name))
                resident = sum(rig.stack.process(name).memory_info().rss for name in SERVICES)
                print(f"round {number} of {rounds}: {resident / 1e6:.0f} MB resident", file=sys.stderr)
        report(outcomes)
        problems = rig.load.audit()
        kept, erased = (sum(len(getattr(user, kind)) for user in rig.load.users) for kind in ("kept", "erased"))
        print(f"\nChecked {kept} kept and {erased} erased memories: {len(problems)} problems")
    slow = [name for name, each in outcomes.items() if max(one.seconds_to_recover for one in each) > GOAL_SECONDS]
    return problems + [f"service took over {GOAL_SECONDS} s to come back after: {name}" for name in slow]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--users", type=int, default=4)
    arguments = parser.parse_args()
    sys.exit("\n".join(soak(arguments.rounds, arguments.users)) or None)
