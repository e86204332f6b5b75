"""`memoranda evals run`."""

import json
from pathlib import Path
from typing import Any

import click

from memoranda_cli.client.api import Api
from memoranda_cli.client.connection import in_workspace
from memoranda_cli.client.failures import Failure, using_file
from memoranda_cli.client.output import json_option, note, print_json, printable
from memoranda_cli.evals import gate, reports
from memoranda_cli.evals.cases import read_request
from memoranda_cli.files.reading import Source, reads_file

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.group()
def evals() -> None:
    """Score retrieval on cases with known answers."""


@evals.command()
@reads_file
@click.option("-k", "--k", type=click.IntRange(1, 100), help="The cut-off. Default: the file's, or 10.")
@click.option("--dataset-version", "datasetVersion", help="A label for the stored data.")
@click.option("--baseline", type=_FILE, help="An earlier --output. Fail if a metric is worse now.")
@click.option("--tolerance", type=click.FloatRange(0, 1), default=0.0, help="How much worse a metric may be.")
@click.option("-o", "--output", type=_FILE, help="Write the result here as JSON.")
@click.option("--junit", type=_FILE, help="Write JUnit XML here.")
@json_option
@in_workspace
def run(
    api: Api,
    source: Source,
    baseline: Path | None,
    tolerance: float,
    output: Path | None,
    junit: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Evaluate the cases in FILE, which is JSON, JSON Lines or CSV.

    Exits with 1 on a forbidden hit, an expected id that the subject cannot see, or a regression.
    """
    files = [path.resolve() for path in (source.path, baseline, output, junit) if path]
    if len(set(files)) < len(files):
        raise click.UsageError("FILE, --baseline, --output and --junit must be different files.")
    request = read_request(source) | {name: value for name, value in settings.items() if value is not None}
    earlier = gate.read_baseline(baseline) if baseline else None
    result = api.post("/v1/memory/evals/run", **request)
    if output:
        _write(output, json.dumps(result, indent=2).encode() + b"\n")
    checks = gate.case_checks(request["cases"], result)
    checks += gate.baseline_checks(result, earlier, tolerance) if earlier else []
    if junit:
        _write(junit, reports.junit(checks))
    if as_json:
        print_json(result)
    else:
        reports.print_tables(result, earlier)
    if problems := [f"  {printable(check.name)}: {problem}" for check in checks for problem in check.problems]:
        raise Failure("\n".join(["The gate failed.", *problems]))
    note("\nThe gate passed.")


def _write(path: Path, data: bytes) -> None:
    with using_file(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
