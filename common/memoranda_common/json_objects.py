"""Users' JSON objects, which travel and are stored as text so that they come back equal."""

import json
import math
import re
import sys
from typing import Any

from memoranda_common.errors import invalid

MAX_DEPTH = 8
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

sys.set_int_max_str_digits(16_384)  # an integer may fill all the metadata; Python's own limit is 4,300 digits


def parse(text: str) -> Any:
    return json.loads(text, parse_float=_finite, parse_constant=_finite, object_pairs_hook=_distinct)


def render(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def check(text: str, name: str, max_depth: int) -> None:
    too_deep = invalid(name, f"is nested deeper than {max_depth} levels")
    try:
        value = parse(text)
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise invalid(name, "must be a JSON object with finite numbers and no repeated key") from None
    if not isinstance(value, dict):
        raise invalid(name, "must be a JSON object")
    level: list[Any] = [value]
    for _ in range(max_depth):
        level = [part for value in level for part in _parts(value)]
        if any(isinstance(part, str) and _UNSTORABLE.search(part) for part in level):
            raise invalid(name, "must not contain a NUL character or half a surrogate pair")
    if any(isinstance(value, dict | list) for value in level):
        raise too_deep


def _parts(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    return value if isinstance(value, list) else []


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("not a finite number")
    return number


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # The text is stored as sent, so a value hidden behind a repeated key would escape screening.
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("repeated key")
    return members
