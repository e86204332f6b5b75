"""`memoranda workspaces`."""

import click

from memoranda_cli.client.api import Api
from memoranda_cli.client.connection import in_tenant, workspace_id
from memoranda_cli.client.output import json_option, print_json, print_table, report, to_the_second
from memoranda_cli.memories.erasure import confirm, show_erasure, wait_option, yes_option


@click.group()
def workspaces() -> None:
    """Create, list and delete workspaces. Needs an admin key."""


@workspaces.command()
@click.argument("name")
@json_option
@in_tenant
def create(api: Api, name: str, as_json: bool) -> None:
    """Create a workspace and print its id."""
    created = api.post("/v1/workspaces", name=name)
    report(created, as_json, created["id"])


@workspaces.command("list")
@json_option
@in_tenant
def list_workspaces(api: Api, as_json: bool) -> None:
    """List the tenant's workspaces."""
    found = list(api.pages("/v1/workspaces", "workspaces"))
    if as_json:
        print_json(found)
    else:
        rows = [(workspace["id"], to_the_second(workspace["createdAt"]), workspace["name"]) for workspace in found]
        print_table(("id", "created", "name"), rows, "No workspaces.")


@workspaces.command()
@click.argument("workspace")
@yes_option
@wait_option
@json_option
@in_tenant
def delete(api: Api, workspace: str, yes: bool, wait: bool, as_json: bool) -> None:
    """Erase WORKSPACE, given by id or name, and all that it holds."""
    doomed = workspace_id(api, workspace)
    if not yes:
        confirm(f"Erase the workspace {workspace} and all its memories for good?")
    show_erasure(api, api.delete(f"/v1/workspaces/{doomed}")["id"], wait, as_json)
