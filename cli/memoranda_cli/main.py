"""The `memoranda` command. A subcommand's module is imported only when that subcommand is used."""

from pkgutil import resolve_name

import click
from click.shell_completion import CompletionItem

# name: (where its click command is, its line in --help)
COMMANDS = {
    "up": ("memoranda_cli.stack.up:up", "Run everything on this machine."),
    "demo": ("memoranda_cli.demo:demo", "Fill a new workspace with a short story that shows the point."),
    "serve": ("memoranda_cli.stack.serve:serve", "Run one service, configured by MEMORANDA_* variables."),
    "mcp": ("memoranda_cli.mcp:mcp", "Serve the MCP tools on standard input and output."),
    "migrate": ("memoranda_cli.stack.migrate:migrate", "Bring both databases to this version's schema."),
    "backup": ("memoranda_cli.stack.backup:backup", "Save the local stack to one file."),
    "restore": ("memoranda_cli.stack.restore:restore", "Put a backup back. Later erasures stay in force."),
    "reindex": ("memoranda_cli.stack.maintenance:reindex", "Build the vector index anew from Postgres."),
    "compact": ("memoranda_cli.stack.maintenance:compact", "Rewrite the stores, so that no file holds erased bytes."),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = resolve_name(COMMANDS[cmd_name][0])
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [CompletionItem(name, help=line) for name, (_, line) in COMMANDS.items() if name.startswith(incomplete)]
        return names + click.Command.shell_complete(self, ctx, incomplete)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="memoranda")
def main() -> None:
    """A self-hosted memory service for AI agents. Start with `memoranda up`."""
