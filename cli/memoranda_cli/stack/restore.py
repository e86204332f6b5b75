"""`memoranda restore`. The backup is loaded beside the live databases, and one commit puts it in their place."""

import os
from dataclasses import replace
from pathlib import Path

import click
import psycopg

from memoranda_cli.stack.archive import LEDGER_DUMP, MAIN_DUMP, Backup
from memoranda_cli.stack.failures import explained
from memoranda_cli.stack.folder import DataFolder, data_dir_option
from memoranda_cli.stack.migrate import migrate_ledger, migrate_main
from memoranda_cli.stack.postgres import LEDGER_DATABASE, MAIN_DATABASE, Postgres, running_alone, scratch
from memoranda_cli.stack.progress import step
from memoranda_cli.stack.supervisor import interrupt_on_signals
from memoranda_erasure.merge import ForeignLedger, merge_ledger

NEW_MAIN, NEW_LEDGER, OLD_MAIN = scratch("main"), scratch("ledger"), scratch("replaced")


@click.command()
@data_dir_option
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@explained()
def restore(folder: DataFolder, file: Path) -> None:
    """Put a stopped stack, or an empty folder, back to the backup in FILE.

    What was written after the backup is lost. What was erased or revoked after it stays so, because the ledger is
    merged and never rolled back.
    """
    if os.environ.get("MEMORANDA_DATABASE_URL"):
        raise click.ClickException(
            "This restores the embedded database, but MEMORANDA_DATABASE_URL names another. Unzip the backup, load "
            f"{MAIN_DUMP} there with pg_restore and leave the ledger as it is: the services then replay it."
        )
    backup = Backup(file)
    interrupt_on_signals()
    with running_alone(folder) as server:
        try:
            _load(backup, server)
            merged = _restore_ledger(backup, server)
            _switch(backup, server)
        finally:
            server.drop_scratch_databases()
    click.echo(
        f"Restored the backup of {backup.manifest.created_at}. The next start brings the index into line with it."
    )
    if merged:
        click.echo("It also repeats every later erasure and revocation, before it serves anything.")
    else:
        click.echo("There was no ledger to merge, so erasures and revocations made after the backup are unknown here.")


def _load(backup: Backup, server: Postgres) -> None:
    server.drop_scratch_databases()
    for name, member, database, migrate in (
        ("ledger", LEDGER_DUMP, NEW_LEDGER, migrate_ledger),
        ("main database", MAIN_DUMP, NEW_MAIN, migrate_main),
    ):
        with step(f"Loading the {name}") as report:
            server.create_database(database)
            backup.load(member, server.url(database), report)
            migrate(server.url(database))
            with server.connect(database) as loaded:
                loaded.execute("analyze")


def _restore_ledger(backup: Backup, server: Postgres) -> bool:
    """Merge the backup's ledger into the live one. False if there was none, and the backup's is now live."""
    outside = os.environ.get("MEMORANDA_LEDGER_URL")
    if outside and _is_empty(outside):
        with step("Copying the ledger") as report:
            backup.load(LEDGER_DUMP, outside, report)
        return False
    if not outside and not server.has_database(LEDGER_DATABASE):
        server.rename_databases({NEW_LEDGER: LEDGER_DATABASE})
        return False
    live = outside or server.url(LEDGER_DATABASE)
    migrate_ledger(live)
    try:
        merge_ledger(live, server.url(NEW_LEDGER))
    except ForeignLedger:
        setting, place = ("MEMORANDA_LEDGER_URL", "database") if outside else ("--data-dir", "folder")
        raise click.ClickException(
            f"The backup is of another installation than this {place}'s ledger, so the two cannot be merged. "
            f"Nothing was changed. With {setting}, name the backup's own {place}, or an empty one."
        ) from None
    return True


def _is_empty(ledger_url: str) -> bool:
    with psycopg.connect(ledger_url) as ledger:
        return not ledger.execute("select from pg_namespace where nspname = 'erasure'").rowcount


def _switch(backup: Backup, server: Postgres) -> None:
    folder, manifest = server.folder, backup.manifest
    # Without a workspace, the next start checks the kept key before it publishes credentials.
    installation = replace(folder.installation(), workspace_id=None)
    if installation.api_key is None:
        installation.internal_secret, installation.operator_key = manifest.internal_secret, manifest.operator_key
        installation.api_key = manifest.api_key
    folder.save(installation)
    renames = {MAIN_DATABASE: OLD_MAIN} if server.has_database(MAIN_DATABASE) else {}
    server.rename_databases(renames | {NEW_MAIN: MAIN_DATABASE})
