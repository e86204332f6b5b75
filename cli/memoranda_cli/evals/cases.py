"""From a file of cases to the request that evaluates them."""

from memoranda.v1.evals_pb2 import EvaluationCase
from memoranda_cli.client.api import Json
from memoranda_cli.client.failures import Exit, Failure
from memoranda_cli.files.reading import SKIP, FileReader, Shape, Source
from memoranda_cli.files.rows import Row, blaming, plain, shown

_CASE = Shape(EvaluationCase)
_ALIASES = {
    "question": "query",
    **{f"{kind}{ending}": f"{kind}Ids" for kind in ("expected", "forbidden", "stale") for ending in ("", "Id")},
    **dict.fromkeys(("id", "name", "description", "category", "comment", "note", "notes"), SKIP),
}
_SETTINGS = {plain(name): name for name in ("k", "datasetVersion")}


def read_request(source: Source) -> Json:
    """`cases`, and the settings that a JSON document gives beside them."""
    reader = FileReader(source, _CASE, "query", _ALIASES, ["cases"])
    request: Json = {"cases": []}
    for row in reader.rows():
        with blaming(row.where):
            request["cases"].append(_case(reader, row))
            for name, value in row.envelope.items():
                if plain(name) in _SETTINGS:
                    request[_SETTINGS[plain(name)]] = value
                elif reader.field_of(name) != SKIP:
                    raise ValueError(f"{shown(name)} cannot stand beside the cases. Give the scope as options")
    if not request["cases"]:
        raise Failure(f"{source.path} holds no cases.", Exit.BAD_INPUT)
    return request


def _case(reader: FileReader, row: Row) -> Json:
    case, others = reader.fields(row)
    for column in others:  # a misspelt `forbiddenIds` must not turn its check off
        field = reader.resembled_field(column) or "FIELD"
        raise ValueError(f"the column {shown(column)} is unknown. Pass --map {shown(column)}={field}, or ={SKIP}")
    _CASE.check(case)
    if bool(case.get("expectedIds")) == case.get("abstain", False):
        raise ValueError("a case needs either expectedIds, or abstain set to true")
    return case
