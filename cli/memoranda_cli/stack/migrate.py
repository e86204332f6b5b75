"""`memoranda migrate`, and which schema lives in which database."""

import click

from memoranda_cli.stack.failures import explained
from memoranda_common import migrations


def migrate_main(url: str) -> None:
    for package in ("memoranda_feed", "memoranda_memory"):
        migrations.migrate(url, package)


def migrate_ledger(url: str) -> None:
    migrations.migrate(url, "memoranda_erasure")


@click.command()
@click.option("--database-url", envvar="MEMORANDA_DATABASE_URL", show_envvar=True, required=True, metavar="URL")
@click.option("--ledger-url", envvar="MEMORANDA_LEDGER_URL", show_envvar=True, required=True, metavar="URL")
@explained()
def migrate(database_url: str, ledger_url: str) -> None:
    """Bring both databases to this version's schema. Safe to repeat, and to run from several places at once."""
    migrate_main(database_url)
    migrate_ledger(ledger_url)
    click.echo("Both databases are up to date.")
