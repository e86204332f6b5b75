"""`memoranda review`."""

import click

from memoranda_cli.client.api import Api
from memoranda_cli.client.connection import in_workspace, resource_id
from memoranda_cli.client.output import json_option, note, print_fields, print_json, report, say


@click.command()
@click.argument("action", type=click.Choice(["list", "release", "reject"]), default="list")
@click.argument("memory_id", type=resource_id, required=False)
@json_option
@in_workspace
def review(api: Api, action: str, memory_id: str | None, as_json: bool) -> None:
    """List the quarantined memories, or release or reject one. Needs `curate`."""
    if (action == "list") != (memory_id is None):
        raise click.UsageError("`release` and `reject` take a memory's id, and `list` takes none.")
    if action == "list":
        _print_queue(api, as_json)
    else:
        verdict = api.post(f"/v1/memory/{memory_id}/review", action=action)
        report(verdict, as_json, f"{verdict['status'].capitalize()}.")


def _print_queue(api: Api, as_json: bool) -> None:
    """Not a table: a verdict needs the whole text, and the tags and metadata, which are screened too."""
    queue = list(api.pages("/v1/memory", "memories", state="quarantined", scope=api.widest_reach()))
    if as_json:
        print_json(queue)
        return
    shown = ("id", "quarantineReasons", "createdAt", "userId", "agentId", "sourceRef", "speaker", "tags", "metadata")
    for memory in queue:
        print_fields({name: memory[name] for name in shown} | {"content": memory["content"] or "(withheld)"})
        say()
    note("Decide with `memoranda review release ID` or `reject ID`." if queue else "Nothing is in quarantine.")
