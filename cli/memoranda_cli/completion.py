"""`memoranda completion`."""

import click
from click.shell_completion import shell_complete


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and options.

    \b
    bash, zsh:  eval "$(memoranda completion bash)"
    fish:       memoranda completion fish | source
    """
    shell_complete(context.find_root().command, {}, "memoranda", "_MEMORANDA_COMPLETE", f"{shell}_source")
