"""`memoranda add`, `update` and `share`."""

import click

from memoranda_cli.client.api import Api, Json
from memoranda_cli.client.connection import in_workspace
from memoranda_cli.client.output import json_option, note, report
from memoranda_cli.memories import options


@click.command()
@options.content
@click.option("--type", type=options.TYPES, help="Default: fact.")
@click.option("--visibility", type=options.VISIBILITIES, help="Default: its user, else its agent, else the workspace.")
@options.tags
@click.option("--metadata", type=options.json_object, metavar="JSON", help="Any JSON object.")
@click.option("--confidence", type=click.FloatRange(0, 1), help="Default: 1.")
@click.option("--source", "sourceRef", metavar="TEXT", help="Where it came from, such as a ticket.")
@click.option("--run", "runId", metavar="ID", help="The run that it is written in.")
@click.option("--speaker", help="Who said it.")
@click.option("--occurred-at", "occurredAt", metavar="TIME", help="When it happened.")
@click.option("--valid-from", "validFrom", metavar="TIME", help="When it began to hold.")
@click.option("--valid-to", "validTo", metavar="TIME", help="When it stops holding.")
@click.option("--expires-at", "expiresAt", metavar="TIME", help="When it is erased.")
@click.option("--supersedes", metavar="ID", help="The memory that it replaces.")
@click.option("--derived-from", "derivedFrom", metavar="ID", multiple=True, help="A memory that it rests on.")
@json_option
@in_workspace
def add(api: Api, as_json: bool, **fields: object) -> None:
    """Store CONTENT, or standard input if it is `-`, and print the memory's id."""
    memory = api.post("/v1/memory", **fields)
    report(memory, as_json, memory["id"])
    if memory["deduplicated"]:
        note("This memory was already stored.")
    _tell_of_screening(memory)


@click.command()
@options.memory_id
@options.content
@click.option("--if-version", "version", type=int, help="Refuse if the memory is at another version.")
@options.tenant_wide
@json_option
@in_workspace
def update(api: Api, memory_id: str, tenant_wide: bool, as_json: bool, **fields: object) -> None:
    """Replace a memory's text by CONTENT, or by standard input if it is `-`."""
    api = api.within(workspaceId=None) if tenant_wide else api
    updated = api.put(f"/v1/memory/{memory_id}", **fields)
    report(updated, as_json, f"Updated to version {updated['version']}.")
    _tell_of_screening(updated)


@click.command()
@options.memory_id
@click.argument("visibility", type=options.VISIBILITIES)
@json_option
@in_workspace
def share(api: Api, memory_id: str, visibility: str, as_json: bool) -> None:
    """Widen who sees a memory. It cannot be narrowed again."""
    shared = api.post(f"/v1/memory/{memory_id}/share", visibility=visibility)
    report(shared, as_json, f"Its visibility is now {shared['visibility']}.")


def _tell_of_screening(written: Json) -> None:
    if written["redactions"]:
        note(f"Credentials were removed: {', '.join(written['redactions'])}.")
    if written["state"] == "quarantined":
        note("It is quarantined, and no search finds it until it is released. See `memoranda review`.")
