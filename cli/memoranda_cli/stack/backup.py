"""`memoranda backup`."""

from contextlib import ExitStack
from pathlib import Path

import click

from memoranda_cli.stack import archive, postgres
from memoranda_cli.stack.failures import explained
from memoranda_cli.stack.folder import DataFolder, data_dir_option
from memoranda_cli.stack.supervisor import interrupt_on_signals


@click.command()
@data_dir_option
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@explained()
def backup(folder: DataFolder, file: Path) -> None:
    """Save both databases and the stack's keys to FILE. The stack may be running or stopped."""
    credentials, installation = folder.credentials(), folder.installation()
    if folder.path in file.resolve().parents:
        raise click.ClickException("Keep backups outside the data folder: they hold what is erased later.")
    if not file.parent.is_dir():
        raise click.ClickException(f"The folder {file.parent} does not exist.")
    interrupt_on_signals()
    urls = [credentials["databaseUrl"], credentials["ledgerUrl"]]
    with ExitStack() as held:
        if folder.cluster.exists() and not folder.is_running():
            server = held.enter_context(postgres.running_alone(folder))
            last_port = postgres.Postgres(folder, server.password, installation.ports["postgres"])
            moved = {last_port.url(name): server.url(name) for name in postgres.DATABASES.values()}
            urls = [moved.get(url, url) for url in urls]
        archive.write(file, archive.Manifest.of(installation), *urls)
    click.echo(f"Saved {file} ({file.stat().st_size / 1e6:.1f} MB). It holds every memory and the stack's keys.")
