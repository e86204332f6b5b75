"""`memoranda get`, `list`, `search` and `context`."""

from itertools import islice

import click

from memoranda_cli.client.api import PAGE, Api, Json
from memoranda_cli.client.connection import Command, in_workspace
from memoranda_cli.client.output import json_option, note, print_fields, print_json, print_table, report, say
from memoranda_cli.memories import options


def _with_filters(command: Command) -> Command:
    for option in (
        options.as_of,
        options.superseded,
        click.option("--until", metavar="TIME", help="Only what occurred before then."),
        click.option("--since", metavar="TIME", help="Only what occurred from then on."),
        click.option("--entity", help="Only what mentions this name."),
        click.option("--metadata", type=options.json_object, metavar="JSON", help="Only with these values."),
        options.tags,
        click.option("--type", "types", type=options.TYPES, multiple=True, help="Only this type. Can be repeated."),
    ):
        command = option(command)
    return command


@click.command()
@options.memory_id
@json_option
@in_workspace
def get(api: Api, memory_id: str, as_json: bool) -> None:
    """Show one memory in full."""
    memory = api.get(f"/v1/memory/{memory_id}")
    if as_json:
        print_json(memory)
    else:
        print_memory(memory)


@click.command("list")
@click.option("--all", "everyone", is_flag=True, help="The whole workspace. Needs `curate` and no subject.")
@click.option("--type", type=options.TYPES, help="Only this type.")
@options.tags
@click.option("--run", "runId", metavar="ID", help="Only this run.")
@click.option("--state", type=click.Choice(["active", "quarantined", "rejected"]), default="active")
@click.option("--stale", "reviewState", flag_value="stale", default=None, help="Only what is flagged stale.")
@options.superseded
@options.as_of
@click.option("-n", "--limit", type=click.IntRange(0), default=50, help="At most this many; 0 for all.")
@json_option
@in_workspace
def list_memories(api: Api, everyone: bool, tags: list[str], limit: int, as_json: bool, **filters: object) -> None:
    """List the memories that the subject sees, oldest first."""
    filters |= {"scope": "all" if everyone else None, "tag": tags, "limit": min(limit + 1, PAGE) if limit else PAGE}
    found = api.pages("/v1/memory", "memories", **filters)
    memories = list(islice(found, limit or None))
    if as_json:
        print_json(memories)
    else:
        rows = [(m["id"], m["createdAt"][:10], m["type"], m["userId"], _marked(m)) for m in memories]
        print_table(("id", "created", "type", "user", "content"), rows, _nothing(api, "No memories.", everyone))
    if next(found, None):
        note("There are more. `--limit 0` lists them all.")


@click.command()
@click.argument("query")
@click.option("-n", "--limit", type=click.IntRange(1, 100), default=10, help="At most this many.")
@click.option("--run", "runId", metavar="ID", help="Only this run.")
@_with_filters
@json_option
@in_workspace
def search(api: Api, as_json: bool, **fields: object) -> None:
    """Find the memories that are relevant to QUERY, best first."""
    results = api.post("/v1/memory/search", **fields)["results"]
    if as_json:
        print_json(results)
    else:
        rows = [(r["memory"]["id"], r["score"], r["memory"]["type"], _marked(r["memory"])) for r in results]
        print_table(("id", "score", "type", "content"), rows, _nothing(api, "Nothing relevant."))


@click.command()
@click.argument("query")
@click.option("--budget", "tokenBudget", type=int, help="In tokens. Default: 2,000.")
@click.option("--run", "runId", metavar="ID", help="The run that it is delivered to.")
@_with_filters
@json_option
@in_workspace
def context(api: Api, as_json: bool, **fields: object) -> None:
    """Print the best memories for QUERY, packed for a prompt."""
    packed = api.post("/v1/memory/context", **fields)
    report(packed, as_json, packed["text"])


def print_memory(memory: Json) -> None:
    say(_text(memory) + "\n")
    print_fields({name: value for name, value in memory.items() if name != "content"})


def _text(memory: Json) -> str:
    return memory["content"] or f"(withheld: {memory['state']})"


def _marked(memory: Json) -> str:
    mark = "superseded" if memory["supersededBy"] else memory["reviewState"]
    return f"({mark}) {_text(memory)}" if mark else _text(memory)


def _nothing(api: Api, verdict: str, everyone: bool = False) -> str:
    return verdict if everyone or api.scope["userId"] else f"{verdict} To see a user's own memories, pass --user."
