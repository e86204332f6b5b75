"""`memoranda keys`."""

import click

from memoranda_cli.client.api import Api, Json
from memoranda_cli.client.connection import in_tenant, resource_id, workspace_id
from memoranda_cli.client.failures import Failure
from memoranda_cli.client.output import json_option, note, print_json, print_table, report, to_the_second

_BINDINGS = ("workspace", "application", "agent", "user")


@click.group()
def keys() -> None:
    """Create, list and revoke API keys. Needs an admin key."""


@keys.command()
@click.argument("name")
@click.option(
    "--can",
    multiple=True,
    default=["read,write"],
    metavar="LIST",
    help="Any of read, write, delete, share, promote, curate and admin, with commas between.",
)
@click.option("--workspace", metavar="ID", help="Bind it to this workspace, by id or name.")
@click.option("--user", "userId", metavar="ID", help="Bind it to this user.")
@click.option("--agent", "agentId", metavar="ID", help="Bind it to this agent.")
@click.option("--application", "applicationId", metavar="ID", help="Bind it to this application.")
@click.option("--expires-at", "expiresAt", metavar="TIME", help="Default: never.")
@click.option("--requests-per-minute", "requestsPerMinute", type=int, help="Default: no limit.")
@json_option
@in_tenant
def create(api: Api, can: list[str], workspace: str | None, as_json: bool, **fields: object) -> None:
    """Create a key and print it. It is shown only this once."""
    capabilities = ",".join(can).replace(",", " ").split()
    bound = None if workspace is None else workspace_id(api, workspace)
    created = api.post("/v1/keys", capabilities=capabilities, workspaceId=bound, **fields)
    if created["key"] is None:
        raise Failure(f"Key {created['id']} was created, but the reply that held it was lost. Revoke it and try again.")
    report(created, as_json, created["key"])
    note(f"Key {created['id']} works in {'one' if bound else 'every'} workspace. It cannot be shown again.")


@keys.command("list")
@json_option
@in_tenant
def list_keys(api: Api, as_json: bool) -> None:
    """List the tenant's keys."""
    found = list(api.pages("/v1/keys", "keys"))
    if as_json:
        print_json(found)
    else:
        rows = [(k["id"], k["name"], k["capabilities"], to_the_second(k["expiresAt"]), _binding(k)) for k in found]
        print_table(("id", "name", "can", "expires", "bound to"), rows)


@keys.command()
@click.argument("key_id", type=resource_id)
@json_option
@in_tenant
def revoke(api: Api, key_id: str, as_json: bool) -> None:
    """Revoke a key. Every service refuses it within 5 s."""
    api.delete(f"/v1/keys/{key_id}")
    report({"id": key_id, "status": "revoked"}, as_json, "Revoked.")


def _binding(key: Json) -> list[str]:
    return [f"{part} {key[f'{part}Id']}" for part in _BINDINGS if key[f"{part}Id"]]
