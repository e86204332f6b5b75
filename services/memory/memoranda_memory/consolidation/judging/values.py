"""Finds the spans after a verb that could be a statement's value: amounts, times, names and choices."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import regex

from memoranda_memory.consolidation.judging import lexicon
from memoranda_memory.consolidation.judging.tokens import Token


class Kind(StrEnum):
    AMOUNT = "amount"
    DURATION = "duration"
    SIZE = "size"
    FREQUENCY = "frequency"
    CLOCK = "clock"
    DAY = "day"
    DATE = "date"
    DAY_AND_CLOCK = "day and clock"
    HOURS = "hours"
    LABEL = "label"
    """A number that names something: port 80, Python 3.12."""
    NAME = "name"
    CHOICE = "choice"


MEASURES = frozenset([Kind.AMOUNT, Kind.DURATION, Kind.SIZE, Kind.FREQUENCY, Kind.CLOCK])
CALENDAR = frozenset([Kind.DAY, Kind.DATE, Kind.DAY_AND_CLOCK, Kind.HOURS])


class Value(NamedTuple):
    kind: Kind
    start: int
    end: int
    parts: frozenset[str]
    magnitude: float | None = None
    family: str | None = None
    """Which list of alternatives it is in, or which fields a date has."""


_CLOCK = regex.compile(r"(\d\d):(\d\d)")
_ORDINAL = regex.compile(r"(\d{1,3})(?:st|nd|rd|th)")
_NUMERIC_DATE = regex.compile(r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{2,4}")
_VERSION = regex.compile(r"v?\d+(?:\.\d+)+|v\d+")


def values_in(tokens: list[Token]) -> list[Value]:
    """In order and without overlap."""
    values, at = [], 0
    while at < len(tokens):
        value = _calendar(tokens, at) or _frequency(tokens, at) or _numeric(tokens, at) or _named(tokens, at)
        if value:
            values.append(value)
        at = value.end if value else at + 1
    return values


def joined_values(tokens: list[Token], values: list[Value]) -> Iterator[Value]:
    """Takes "on Monday at 10" and "9:00 to 17:00" as one value each, since what moves often changes both halves."""
    for first, second in pairwise(values):
        if first.kind in CALENDAR and second.kind is Kind.CLOCK and second.start - first.end <= 1:
            yield Value(Kind.DAY_AND_CLOCK, first.start, second.end, first.parts | second.parts, family=first.family)
        if first.kind is second.kind is Kind.CLOCK and [t.word for t in tokens[first.end : second.start]] == ["to"]:
            yield Value(Kind.HOURS, first.start, second.end, frozenset([f"{first.magnitude} {second.magnitude}"]))


def _word(tokens: list[Token], at: int) -> str:
    return tokens[at].word if 0 <= at < len(tokens) else ""


def _ordinal(token: Token) -> int | None:
    match = _ORDINAL.fullmatch(token.word)
    return int(match[1]) if match else lexicon.ORDINALS.get(token.word)


def _calendar(tokens: list[Token], start: int) -> Value | None:
    if _NUMERIC_DATE.fullmatch(tokens[start].word):
        return Value(Kind.DATE, start, start + 1, frozenset([tokens[start].word]), family="numeric")
    days, end = set(), start
    for at in range(start, len(tokens)):
        if tokens[at].stem in lexicon.WEEKDAYS:
            days.add(tokens[at].stem)
            end = at + 1
        elif not days or tokens[at].word not in ("and", ","):
            break
    return Value(Kind.DAY, start, end, frozenset(days)) if days else _date(tokens, start)


def _date(tokens: list[Token], start: int) -> Value | None:
    fields: dict[str, str] = {}
    end = start
    for at, token in enumerate(tokens[start : start + 5], start=start):
        number = token.number or _ordinal(token) or 0
        if token.word.lower() in lexicon.MONTHS and (token.is_name or len(token.word) > 3) and "month" not in fields:
            fields["month"] = lexicon.MONTHS[token.word.lower()]
        elif 1000 <= number <= 2200 and "year" not in fields:
            fields["year"] = token.word
        elif 1 <= number <= 31 and "day" not in fields:
            fields["day"] = f"{number:g}"
        elif fields and token.word in ("of", ","):
            continue
        else:
            break
        end = at + 1
    ends_phrase = end == len(tokens) or tokens[end].word in lexicon.FUNCTION_WORDS
    token_is_ordinal = _ordinal(tokens[start]) is not None
    is_year = list(fields) == ["year"] and _word(tokens, start - 1) in ("in", "since", "until") and ends_phrase
    is_day = (
        list(fields) == ["day"] and _word(tokens, start - 2) in ("on", "by", "to") and token_is_ordinal and ends_phrase
    )
    if "month" in fields or is_year or is_day:
        return Value(Kind.DATE, start, end, frozenset(fields.values()), family=" ".join(sorted(fields)))
    return None


def _frequency(tokens: list[Token], start: int) -> Value | None:
    token, end, count = tokens[start], start + 1, 1.0
    if token.word in ("every", "each") and end < len(tokens):
        if number := tokens[end].number or (2 if tokens[end].word == "other" else None):
            count, end = number, end + 1
        token, end = tokens[min(end, len(tokens) - 1)], end + 1
    elif not token.word.endswith("ly"):
        return None
    if token.stem not in lexicon.SECONDS:
        return None
    return Value(Kind.FREQUENCY, start, end, frozenset([f"{count:g}", token.stem]), count * lexicon.SECONDS[token.stem])


def _numeric(tokens: list[Token], start: int) -> Value | None:
    token, end = tokens[start], start + 1
    parts = frozenset([token.stem])
    if clock := _CLOCK.fullmatch(token.word):
        return Value(Kind.CLOCK, start, end, parts, int(clock[1]) * 60 + int(clock[2]))
    if (ordinal := _ordinal(token)) is not None:
        return Value(Kind.LABEL, start, end, frozenset([str(ordinal)]))
    if _VERSION.fullmatch(token.stem) and token.number is None:
        return Value(Kind.LABEL, start, end, frozenset([token.stem.removeprefix("v")]))
    if (magnitude := token.number) is None:
        return None
    if multiplier := lexicon.MULTIPLIERS.get(_word(tokens, end)):
        magnitude, end = magnitude * multiplier, end + 1
    unit = tokens[end].stem if end < len(tokens) and not tokens[end].word.endswith("ly") else ""
    for kind, sizes in ((Kind.DURATION, lexicon.SECONDS), (Kind.SIZE, lexicon.BYTES)):
        if unit in sizes:
            return Value(kind, start, end + 1, parts | {unit}, magnitude * sizes[unit])
    before, has_unit = _word(tokens, start - 1), bool(unit) and _word(tokens, end) not in lexicon.FUNCTION_WORDS
    if before == "at" and not has_unit and magnitude in range(24):
        return Value(Kind.CLOCK, start, end, parts, magnitude * 60)
    if before.isalpha() and before not in lexicon.BEFORE_AMOUNTS and unit not in ("time", "percent"):
        return Value(Kind.LABEL, start, end, parts)
    return Value(Kind.AMOUNT, start, end, parts, magnitude)


def _named(tokens: list[Token], start: int) -> Value | None:
    if tokens[start].word in lexicon.CLOSED and not tokens[start].is_name:
        return Value(
            Kind.CHOICE, start, start + 1, frozenset([tokens[start].stem]), family=lexicon.CLOSED[tokens[start].word]
        )
    end = start
    while end < len(tokens) and (tokens[end].is_name or tokens[end].word in lexicon.RIVALS):
        if end > start and (_calendar(tokens, end) or _numeric(tokens, end)):
            break
        end += 1
    return name_value(tokens, start, end) if end > start else None


def name_value(tokens: list[Token], start: int, end: int) -> Value:
    words = [token for token in tokens[start:end] if token.word not in lexicon.SILENT]
    last = tokens[end - 1].word.lower()
    family = lexicon.KINDS.get(last) or lexicon.RIVALS.get(last)
    return Value(Kind.NAME, start, end, frozenset(token.stem for token in words), family=family)
