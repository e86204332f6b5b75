"""`memoranda mcp`: the MCP tools for a client that starts its servers as commands."""

import asyncio
import os
from urllib.parse import urlencode

import click

from memoranda_cli.stack.folder import DataFolder, data_dir_option
from memoranda_common import logs
from memoranda_gateway.mcp import stdio


@click.command()
@data_dir_option
@click.option("--workspace-id", envvar="MEMORANDA_WORKSPACE_ID", help="Default: the key's, or the local stack's first.")
@click.option("--application-id", envvar="MEMORANDA_APPLICATION_ID", help="The application to act as.")
@click.option("--agent-id", envvar="MEMORANDA_AGENT_ID", help="The agent to act as.")
@click.option("--user-id", envvar="MEMORANDA_USER_ID", help="The user to act for.")
def mcp(
    folder: DataFolder, workspace_id: str | None, application_id: str | None, agent_id: str | None, user_id: str | None
) -> None:
    """Serve the MCP tools on standard input and output.

    They work on the local stack, or on the one at MEMORANDA_URL with the key in MEMORANDA_API_KEY.
    """
    url, key = os.environ.get("MEMORANDA_URL"), os.environ.get("MEMORANDA_API_KEY")
    if url and not key:  # the local admin key must never travel to another address
        raise click.ClickException("MEMORANDA_URL is set, so MEMORANDA_API_KEY must be too.")
    url = url or folder.credentials()["url"]
    if not key:
        credentials = folder.credentials()
        key = credentials["apiKey"]
        workspace_id = credentials["workspaceId"] if workspace_id is None else workspace_id
    scope = {"workspaceId": workspace_id, "applicationId": application_id, "agentId": agent_id, "userId": user_id}
    query = urlencode({name: value for name, value in scope.items() if value is not None})
    logs.configure("gateway")
    asyncio.run(stdio.serve(f"{url.rstrip('/')}/mcp?{query}", key))
