"""Options that several commands share."""

import json
from typing import Any

import click

from memoranda_cli.client.failures import Exit, Failure

TYPES = click.Choice(
    ["fact", "preference", "decision", "correction", "convention", "procedure", "abstraction", "message"],
    case_sensitive=False,
)
VISIBILITIES = click.Choice(["private", "agent", "user", "workspace", "tenant"], case_sensitive=False)

tenant_wide_option = click.option(
    "--tenant-wide", is_flag=True, help="It is shared with the tenant. Needs an admin key."
)
tags_option = click.option("--tag", "tags", multiple=True, help="A tag. Can be repeated.")
superseded_option = click.option(
    "--include-superseded", "includeSuperseded", is_flag=True, help="Also what has been replaced."
)
as_of_option = click.option("--as-of", "asOf", metavar="TIME", help="What was valid then, instead of now.")


def _read_content(_context: click.Context, _parameter: click.Parameter, content: str) -> str:
    if content != "-":
        return content
    try:
        return click.get_binary_stream("stdin").read().decode("utf-8-sig").removesuffix("\n").removesuffix("\r")
    except UnicodeDecodeError:
        raise Failure("Standard input is not UTF-8.", Exit.BAD_INPUT) from None


content_argument = click.argument("content", callback=_read_content)


def metadata_option(meaning: str) -> Any:
    return click.option("--metadata", type=json_object, metavar="JSON", help=meaning)


def json_object(text: str) -> dict[str, Any]:
    value = json.loads(text)
    if not isinstance(value, dict):
        raise ValueError('It must be a JSON object, such as {"team": "billing"}.')
    return value
