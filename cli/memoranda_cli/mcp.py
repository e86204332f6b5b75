"""`memoranda mcp`: the MCP tools for a client that starts its servers as commands."""

import asyncio
from urllib.parse import urlencode

import click

from memoranda_cli.client.api import Api
from memoranda_cli.client.connection import in_workspace
from memoranda_common import logs
from memoranda_gateway.mcp import stdio


@click.command()
@in_workspace
def mcp(api: Api) -> None:
    """Serve the MCP tools on standard input and output.

    They work on the local stack, or on the one at MEMORANDA_URL with the key in MEMORANDA_API_KEY.
    """
    query = urlencode({name: value for name, value in api.scope.items() if value is not None})
    logs.configure("gateway")
    asyncio.run(stdio.serve(f"{api.url}/mcp?{query}", api.key))
