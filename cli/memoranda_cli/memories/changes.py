"""`memoranda changes`."""

import time
from collections.abc import Iterator
from contextlib import suppress

import click

from memoranda_cli.client.api import PAGE, Api, Json
from memoranda_cli.client.connection import in_workspace
from memoranda_cli.client.failures import Exit, Failure
from memoranda_cli.client.output import cell, note, print_json, say, to_the_second

_POLL_SECONDS = 0.5
# Fixed widths, because rows are printed as they arrive.
_LINE = "{:<16}  {:<20}  {:<13}  {:<36}  {:<12}  {}"
_ACTIONS = ["create", "update", "delete", "share", "promote", "policy_change"]


@click.command()
@click.option("-f", "--follow", is_flag=True, help="Keep printing changes as they happen.")
@click.option("--action", type=click.Choice(_ACTIONS), help="Only this action.")
@click.option("--memory", "memoryId", metavar="ID", help="Only this memory.")
@click.option("--since", metavar="TIME", help="Only from then on.")
@click.option("--cursor", metavar="SEQ", help="Only after this row.")
@click.option("--tenant", is_flag=True, help="The tenant-level feed. Needs an admin key.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, for scripts.")
@in_workspace
def changes(api: Api, follow: bool, tenant: bool, as_json: bool, **filters: object) -> None:
    """Print the change feed, oldest first."""
    api, path = (api.unscoped(), "/v1/tenant/changesets") if tenant else (api, "/v1/memory/changesets")
    api.get(path, limit=1, **filters)  # a refusal comes before the headings, and is not waited out
    if not as_json:
        say(_LINE.format("SEQ", "AT", "ACTION", "MEMORY", "ACTOR", "CHANGE"), bold=True)
    for row in _following(api, path, filters) if follow else api.pages(path, "rows", **filters):
        if as_json:
            print_json(row, indent=None)
        else:
            values = row["seq"], to_the_second(row["createdAt"]), row["action"], row["memoryId"], row["actor"]
            say(_LINE.format(*map(cell, (*values, _difference(row)))))


def _following(api: Api, path: str, filters: dict[str, object]) -> Iterator[Json]:
    """Outlasts a restart of the stack, and misses no row."""
    is_down = False
    with suppress(KeyboardInterrupt):
        while True:
            try:
                page = api.get(path, limit=PAGE, **filters)
            except Failure as failure:
                if failure.status is not Exit.UNAVAILABLE:
                    raise
                if not is_down:
                    note(f"{failure.message} Trying again.")
                is_down = True
            else:
                yield from page["rows"]
                is_down, filters["cursor"] = False, page["nextCursor"]
                if page["hasMore"]:
                    continue
            time.sleep(_POLL_SECONDS)


def _difference(row: Json) -> list[str]:
    old, new = row["oldValues"], row["newValues"]
    return [
        f"{name}: {old[name]} → {new.get(name, '-')}" if name in old else f"{name}: {new[name]}"
        for name in sorted(old | new)
    ]
