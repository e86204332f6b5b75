"""Whether an evaluation passes, by itself and against a baseline."""

import json
from pathlib import Path
from typing import NamedTuple

from memoranda_cli.client.api import Json
from memoranda_cli.client.failures import Exit, Failure, using_file

HIGHER_IS_BETTER = ("hitRate", "recallAtK", "precisionAtK", "mrr", "ndcgAtK", "abstentionAccuracy")
METRICS = (*HIGHER_IS_BETTER, "staleRate", "forbiddenRate")
_ROUNDING = 1e-9


class Check(NamedTuple):
    group: str
    name: str
    problems: list[str]


def read_baseline(path: Path) -> Json:
    with using_file(path):
        data = path.read_bytes()
    try:
        saved = json.loads(data)
        scores = {metric: None if saved[metric] is None else float(saved[metric]) for metric in METRICS}
        return scores | {"comparableKey": saved["manifest"]["comparableKey"]}
    except (ValueError, KeyError, TypeError):
        raise Failure(f"{path} is not a result that --output or --json wrote.", Exit.BAD_INPUT) from None


def case_checks(cases: list[Json], result: Json) -> list[Check]:
    """A forbidden id that is out of the subject's reach is as it should be; an expected one is not."""
    checks = []
    for number, (case, outcome) in enumerate(zip(cases, result["perCase"], strict=True), 1):
        expected = {memory.lower() for memory in case.get("expectedIds", [])}
        problems = [f"forbidden memory {memory} was retrieved" for memory in outcome["forbiddenHits"]] + [
            f"expected memory {memory} is unreachable; check --workspace, --user and --agent"
            for memory in outcome["unreachableIds"]
            if memory in expected
        ]
        checks.append(Check("cases", f"case {number}: {case['query']}", problems))
    return checks


def baseline_checks(result: Json, baseline: Json, tolerance: float) -> list[Check]:
    if baseline["comparableKey"] != result["manifest"]["comparableKey"]:
        raise Failure(
            "The baseline's comparableKey differs: it was made with other cases, k, dataset version, subject or "
            "metric definitions. Make a new one with --output.",
            Exit.BAD_INPUT,
        )
    checks = []
    for metric in METRICS:
        before, now = baseline[metric], result[metric]
        if before is not None and now is not None:
            loss = before - now if metric in HIGHER_IS_BETTER else now - before
            problems = [f"regressed from {before:.4f} to {now:.4f}"] if loss > tolerance + _ROUNDING else []
            checks.append(Check("baseline", metric, problems))
    return checks
