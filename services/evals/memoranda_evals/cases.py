"""The cases of an evaluation, checked and in one spelling."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memoranda.v1.evals_pb2 import EvaluationCase
from memoranda_common.access.visibility import Subject
from memoranda_common.errors import invalid
from memoranda_evals.metrics import DEFINITIONS


class Case(NamedTuple):
    """With nothing expected, nothing should come back."""

    query: str
    expected: list[str]
    forbidden: list[str]
    stale: list[str]

    @property
    def named(self) -> set[str]:
        return {*self.expected, *self.forbidden, *self.stale}


def read_cases(cases: Iterable[EvaluationCase]) -> list[Case]:
    return [_read(case, f"cases[{index}].expectedIds") for index, case in enumerate(cases)]


def comparable_key(cases: Sequence[Case], k: int, dataset_version: str | None, subject: Subject) -> str:
    """Covers what is asked and how it is scored. The embedder and the ranking are left out: a gate compares them."""
    return hashlib.sha256(json.dumps([cases, k, dataset_version, subject, DEFINITIONS]).encode()).hexdigest()


def _read(case: EvaluationCase, field: str) -> Case:
    if case.abstain and case.expected_ids:
        raise invalid(field, "must be empty when `abstain` is true")
    if not case.abstain and not case.expected_ids:
        raise invalid(field, "must not be empty, unless `abstain` is true")
    return Case(case.query, _ids(case.expected_ids), _ids(case.forbidden_ids), _ids(case.stale_ids))


def _ids(given: Iterable[str]) -> list[str]:
    return sorted({identifier.lower() for identifier in given})
