"""Printing replies. Stored text is hostile, so whatever a terminal would obey is shown as an escape."""

import json
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence

import click
from rich.cells import cell_len, set_cell_size

# Control characters, those that reorder or break a line, and those that UTF-8 or XML cannot hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_GAP = "  "
_NARROWEST_TEXT = 30

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


def printable(text: str, *, lines: bool = False) -> str:
    if lines:
        return "\n".join(printable(line.expandtabs(4)) for line in re.split("\r?\n", text))
    return _UNSAFE.sub(lambda found: json.dumps(found[0])[1:-1], text)


def say(text: str = "", *, bold: bool = False) -> None:
    safe = printable(text, lines=True)
    click.echo(click.style(safe, bold=True) if bold else safe)


def note(text: str) -> None:
    """For the person, not for the pipe."""
    click.echo(printable(text, lines=True), err=True)


def print_json(value: object, indent: int | None = 2) -> None:
    click.echo(printable(json.dumps(value, ensure_ascii=False, indent=indent), lines=True))


def report(reply: object, as_json: bool, sentence: str) -> None:
    if as_json:
        print_json(reply)
    else:
        say(sentence)


def cell(value: object) -> str:
    if value is None or value == []:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    return printable(json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value))


def to_the_second(time: str | None) -> str | None:
    return time and f"{time[:19]}Z"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], empty: str | None = None) -> None:
    """One line a row. On a terminal, the last column is cut to fit."""
    lines = [[heading.upper() for heading in headings], *([cell(value) for value in row] for row in rows)]
    if len(lines) == 1:
        if empty:
            note(empty)
        return
    widths = [max(cell_len(line[column]) for line in lines) for column in range(len(headings) - 1)]
    room = max(shutil.get_terminal_size().columns - sum(widths) - len(_GAP) * len(widths), _NARROWEST_TEXT)
    for number, (*leading, last) in enumerate(lines):
        if sys.stdout.isatty() and cell_len(last) > room:
            last = set_cell_size(last, room - 1) + "…"
        say(_GAP.join([*map(set_cell_size, leading, widths), last]), bold=number == 0)


def print_fields(fields: Mapping[str, object]) -> None:
    """One line for each field that has a value."""
    given = {name: value for name, value in fields.items() if value not in (None, [], {})}
    width = max(map(len, given), default=0)
    for name, value in given.items():
        say(f"{name:<{width}}{_GAP}{cell(value)}")


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
