"""`python -m benchmarks.interfaces` prints a table of median times in ms."""

from statistics import median

from benchmarks.interfaces.clients import Clients
from benchmarks.interfaces.scenarios import scenarios
from tests.support.stack import temporary_stack


def main() -> None:
    with temporary_stack() as stack:
        user = stack.new_workspace().within(userId="user")
        interfaces = Clients(stack, user).all()
        print("| |", " | ".join(interfaces), "|")
        print("|---" * (len(interfaces) + 1) + "|")
        for scenario in scenarios(user):
            medians = [median(times) if (times := send(scenario)) else None for send in interfaces.values()]
            cells = ["" if time is None else f"{time:,.{time < 100:d}f}" for time in medians]
            print(f"| {scenario.name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
