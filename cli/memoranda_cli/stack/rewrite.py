"""Rewriting a Postgres database, so that its files keep nothing of rows that are gone."""

import time

import click
import psycopg
from psycopg import sql

from memoranda_cli.stack.progress import Report

PATIENCE_SECONDS = 60

OWN_TABLES = """
    select c.oid, n.nspname, c.relname, pg_total_relation_size(c.oid)
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.relkind in ('r', 'm') and n.nspname !~ '^(pg_|information_schema$)' and pg_has_role(c.relowner, 'usage')
"""
OLDER_TRANSACTION = """
    select pid from pg_stat_activity
    where pid <> pg_backend_pid() and (
        age(backend_xid) >= age(%(now)s::xid8::xid)
        or datname = current_database() and age(backend_xmin) >= age(%(now)s::xid8::xid))
"""


def rewrite(url: str, report: Report) -> bool:
    """False if statistics and the write-ahead log were left alone, because only a superuser may clear them."""
    with psycopg.connect(url, autocommit=True) as database:
        superuser = database.info.parameter_status("is_superuser") == "on"
        tables = database.execute(OWN_TABLES).fetchall()
        done, total = 0, sum(size for *_, size in tables)
        _await_older_transactions(database)
        for oid, schema, name, size in tables:
            table = sql.Identifier(schema, name)
            database.execute(sql.SQL("vacuum full {}").format(table))
            with database.transaction():
                # Statistics hold sample values, and analysing an empty table would keep the old ones.
                if superuser:
                    database.execute(sql.SQL("lock {} in share update exclusive mode").format(table))
                    database.execute("delete from pg_statistic where starelid = %s", [oid])
                database.execute(sql.SQL("analyze {}").format(table))
            done += size
            report(done, total)
        if superuser:
            _await_older_transactions(database)
            database.execute("vacuum full pg_statistic, pg_statistic_ext_data")
            # The checkpoint removes every segment before the new one, and the tables' old files.
            database.execute("select pg_switch_wal()")
            database.execute("checkpoint")
        return superuser


def _await_older_transactions(database: psycopg.Connection) -> None:
    """VACUUM FULL copies a deleted row that an open transaction could still see."""
    [(now,)] = database.execute("select pg_current_xact_id()::text")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while older := database.execute(OLDER_TRANSACTION, {"now": now}).fetchone():
        if time.monotonic() > deadline:
            raise click.ClickException(
                f"Postgres process {older[0]} has a transaction open that can still see erased rows. "
                "Let it end (it may be a backup), then compact again."
            )
        time.sleep(0.05)
