"""The arguments and options that several commands share."""

import json
import sys
from typing import Any

import click

from memoranda_cli.client.connection import resource_id
from memoranda_cli.client.failures import Exit, Failure

TYPES = click.Choice(
    ["fact", "preference", "decision", "correction", "convention", "procedure", "abstraction", "message"],
    case_sensitive=False,
)
VISIBILITIES = click.Choice(["private", "agent", "user", "workspace", "tenant"], case_sensitive=False)


def json_object(text: str) -> dict[str, Any]:
    if not isinstance(value := json.loads(text), dict):
        raise ValueError('It must be a JSON object, such as {"team": "billing"}.')
    return value


def _text_or_stdin(argument: str) -> str:
    if argument != "-":
        return argument
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").removesuffix("\n").removesuffix("\r")
    except UnicodeDecodeError:
        raise Failure("Standard input is not UTF-8.", Exit.BAD_INPUT) from None


memory_id = click.argument("memory_id", type=resource_id)
content = click.argument("content", callback=lambda _context, _parameter, argument: _text_or_stdin(argument))
tenant_wide = click.option("--tenant-wide", is_flag=True, help="It is shared with the tenant. Needs an admin key.")
tags = click.option("--tag", "tags", multiple=True, help="A tag. Can be repeated.")
superseded = click.option("--include-superseded", "includeSuperseded", is_flag=True, help="Also what was replaced.")
as_of = click.option("--as-of", "asOf", metavar="TIME", help="What was valid then, instead of now.")
