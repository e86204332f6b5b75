"""`memoranda explain`."""

import click

from memoranda_cli.client.api import Api, Json
from memoranda_cli.client.connection import in_workspace
from memoranda_cli.client.output import cell, json_option, print_fields, print_json, print_table, say, to_the_second
from memoranda_cli.memories import options
from memoranda_cli.memories.reading import print_memory

_BAR = 20


@click.command()
@options.memory_id
@json_option
@in_workspace
def explain(api: Api, memory_id: str, as_json: bool) -> None:
    """Say how a memory is known: its trust, links, evidence, history and use."""
    explained = api.get(f"/v1/memory/{memory_id}/explain")
    if as_json:
        print_json(explained)
        return
    print_memory(explained["memory"])
    say("\nTrust", bold=True)
    print_fields({part: f"{score:.2f} {'█' * round(score * _BAR)}" for part, score in explained["trust"].items()})
    if links := _links(explained):
        say("\nLinks", bold=True)
        print_table(("relation", "id", "content"), links)
    say("\nEvidence", bold=True)
    evidence, lineage = explained["evidence"], explained["lineage"]
    print_fields(
        {name: evidence[name] for name in ("extraction", "episodeId", "goal", "summary")}
        | {"runId": lineage["origin"]["runId"], "sources": lineage["evidenceSources"]}
        | {"withheld": evidence["redacted"] or None, "dependents": explained["dependents"]["count"] or None}
    )
    say("\nHistory", bold=True)
    steps = [(to_the_second(s["createdAt"]), s["action"], s["actor"], _change(s)) for s in explained["history"]]
    print_table(("at", "action", "actor", "change"), steps)
    say("\nUse", bold=True)
    print_fields(explained["usage"])


def _links(explained: Json) -> list[tuple[str, str, str]]:
    lineage = explained["lineage"]
    related = {
        "superseded by": filter(None, [lineage["supersededBy"]]),
        "supersedes": lineage["supersedes"],
        "derived from": lineage["derivedFrom"],
        "derived into": lineage["derivedInto"],
        "contradicts": [contradiction["other"] for contradiction in explained["contradictions"]],
        "evidence": explained["evidence"]["events"],
    }
    return [
        (relation, link["id"], "(hidden or deleted)" if link["redacted"] else link["excerpt"])
        for relation, links in related.items()
        for link in links
    ]


def _change(step: Json) -> str:
    return cell(step["newValue"]) if step["oldValue"] is None else f"{step['oldValue']} → {cell(step['newValue'])}"
