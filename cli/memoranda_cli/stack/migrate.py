"""`memoranda migrate`, and which schema lives in which database."""

import time
from contextlib import suppress

import click
import psycopg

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
@click.option("--wait", type=click.IntRange(0), default=0, metavar="SECONDS", help="How long to wait for Postgres.")
@explained()
def migrate(database_url: str, ledger_url: str, wait: int) -> None:
    """Bring both databases to this version's schema. Safe to repeat, and to run from several places at once."""
    deadline = time.monotonic() + wait
    for url in (database_url, ledger_url):
        _await_database(url, deadline)
    migrate_main(database_url)
    migrate_ledger(ledger_url)
    click.echo("Both databases are up to date.")


def _await_database(url: str, deadline: float) -> None:
    while time.monotonic() < deadline:
        with suppress(psycopg.OperationalError), psycopg.connect(url, connect_timeout=5):
            return
        time.sleep(1)
