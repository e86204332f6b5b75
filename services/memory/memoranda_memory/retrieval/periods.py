"""Finds the days, months and years that a query names.

"Yesterday" and "last week" are not read: they would make the order depend on the clock.
"""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

MAX_PERIODS = 4

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:3]: number for number, name in enumerate(_MONTH_NAMES.split(), 1)}
_FULL_MONTH = _MONTH_NAMES.replace(" ", "|")
_MONTH = rf"(?P<month>{_FULL_MONTH}|sept|{'|'.join(_MONTHS)})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_YEAR_FIRST = rf"(?<!\d){_YEAR}"
# The most precise forms come first, and what one has read the others do not see.
_FORMS = [
    re.compile(form, re.ASCII)
    for form in (
        rf"{_YEAR_FIRST}[-/.年](?P<month>\d\d?)(?:[-/.月](?P<day>\d\d?))?(?!\d)",
        rf"(?<!\d)(?P<day>\d\d?)(?P<separator>[-/.])(?P<month>\d\d?)(?P=separator){_YEAR}",
        rf"\b{_DAY} ?(?:of )?{_MONTH}(?:,? {_YEAR})?",
        rf"\b{_MONTH} {_DAY}\b(?:,? ?{_YEAR})?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}",
        rf"\b(?:in|of|during|early|late|mid|last)[ -](?P<month>{_FULL_MONTH})\b",
        r"(?<!\d)(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?",
        _YEAR_FIRST,
    )
]
_ANY_DATE = re.compile(rf"\d|{_FULL_MONTH}")
_LEAP_YEAR = 2000


class Period(NamedTuple):
    first: date
    last: date
    every_year: bool
    """No year was named."""


def periods_in(query: str) -> list[Period]:
    text = query.lower()
    if not _ANY_DATE.search(text):
        return []
    found: list[Period] = []
    for form in _FORMS:
        found += [period for match in form.finditer(text) for period in _readings(match.groupdict())]
        text = form.sub(" ", text)
    return list(dict.fromkeys(found))[:MAX_PERIODS]


def day_term(day: date) -> str:
    """The keyword of a day of the year. No word looks like it."""
    return f"@{day.month}-{day.day}"


def _readings(parts: dict[str, str | None]) -> Iterator[Period]:
    year, month, day = (_number(parts.get(name)) for name in ("year", "month", "day"))
    orders = [(month, day), (day, month)] if parts.get("separator") == "/" else [(month, day)]  # 3/4 is either
    for month, day in orders:
        with suppress(ValueError):  # no such date
            first = date(year or _LEAP_YEAR, month or 1, day or 1)
            last = date(first.year, month or 12, day or monthrange(first.year, month or 12)[1])
            yield Period(first, last, every_year=not year)


def _number(part: str | None) -> int:
    return (_MONTHS.get(part[:3]) or int(part)) if part else 0
