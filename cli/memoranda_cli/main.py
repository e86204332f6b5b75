"""The `memoranda` command. A subcommand's module is imported only when that subcommand is used."""

from pkgutil import resolve_name

import click
from click.shell_completion import CompletionItem

# name: (where its click command is, its line in --help)
_SECTIONS = {
    "Start": {
        "up": ("memoranda_cli.stack.up:up", "Run everything on this machine."),
        "demo": ("memoranda_cli.demo:demo", "Fill a new workspace with a short story that shows the point."),
        "completion": ("memoranda_cli.completion:completion", "Print the script for shell completion."),
    },
    "Memories": {
        "add": ("memoranda_cli.memories.writing:add", "Store a memory."),
        "search": ("memoranda_cli.memories.reading:search", "Find the memories that are relevant to a query."),
        "context": ("memoranda_cli.memories.reading:context", "Pack the best memories for a prompt."),
        "get": ("memoranda_cli.memories.reading:get", "Show one memory."),
        "list": ("memoranda_cli.memories.reading:list_memories", "List memories, oldest first."),
        "explain": ("memoranda_cli.memories.explain:explain", "Say how a memory is known."),
        "update": ("memoranda_cli.memories.writing:update", "Change a memory's text."),
        "share": ("memoranda_cli.memories.writing:share", "Widen who sees a memory."),
        "import": ("memoranda_cli.transfer.importing:import_file", "Read an export, JSON Lines, CSV or a Mem0 dump."),
        "export": ("memoranda_cli.transfer.exporting:export", "Write memories as JSON Lines."),
        "mcp": ("memoranda_cli.mcp:mcp", "Serve the MCP tools on standard input and output."),
    },
    "Governance": {
        "review": ("memoranda_cli.memories.review:review", "List, release or reject quarantined memories."),
        "delete": ("memoranda_cli.memories.erasure:delete", "Erase one memory and its copies."),
        "erase": ("memoranda_cli.memories.erasure:erase", "Erase all that a user, agent or run wrote."),
        "certificate": ("memoranda_cli.memories.erasure:certificate", "Show an erasure's progress and certificate."),
        "changes": ("memoranda_cli.memories.changes:changes", "Print or follow the change feed."),
        "evals": ("memoranda_cli.evals.command:evals", "Score retrieval, as a gate for CI."),
        "keys": ("memoranda_cli.admin.keys:keys", "Create, list and revoke API keys."),
        "workspaces": ("memoranda_cli.admin.workspaces:workspaces", "Create, list and delete workspaces."),
    },
    "Operations": {
        "serve": ("memoranda_cli.stack.serve:serve", "Run one service, configured by MEMORANDA_* variables."),
        "migrate": ("memoranda_cli.stack.migrate:migrate", "Bring both databases to this version's schema."),
        "backup": ("memoranda_cli.stack.backup:backup", "Save the local stack to one file."),
        "restore": ("memoranda_cli.stack.restore:restore", "Put a backup back. Later erasures stay in force."),
        "reindex": ("memoranda_cli.stack.maintenance:reindex", "Build the vector index anew from Postgres."),
        "compact": (
            "memoranda_cli.stack.maintenance:compact",
            "Rewrite the stores, so that no file holds erased bytes.",
        ),
    },
}
COMMANDS = {name: entry for section in _SECTIONS.values() for name, entry in section.items()}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = resolve_name(COMMANDS[cmd_name][0])
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, (_, summary) in commands.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [CompletionItem(name, help=line) for name, (_, line) in COMMANDS.items() if name.startswith(incomplete)]
        return names + click.Command.shell_complete(self, ctx, incomplete)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="memoranda")
def main() -> None:
    """A self-hosted memory service for AI agents. Start with `memoranda up`."""
