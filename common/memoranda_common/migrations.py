"""Versioned migrations. A service's package holds `migrations/NNNN_name.sql`, and owns the schema of its name."""

from importlib.resources import files
from importlib.resources.abc import Traversable

import psycopg
from psycopg import sql


def schema_of(package: str) -> str:
    return package.removeprefix("memoranda_")


def migrations_of(package: str) -> dict[str, Traversable]:
    """The package's scripts by name, in order, after those that every schema gets."""
    folders = (files("memoranda_common") / "sql", files(package) / "migrations")
    scripts = (script for folder in folders for script in sorted(folder.iterdir(), key=lambda script: script.name))
    return {script.name.removesuffix(".sql"): script for script in scripts if script.name.endswith(".sql")}


def migrate(url: str, package: str) -> list[str]:
    """Apply what is missing, all or nothing, and return its names. Safe to run from several places at once."""
    schema = sql.Identifier(schema_of(package))
    with psycopg.connect(url) as connection:
        connection.execute("select pg_advisory_xact_lock(hashtext('memoranda migrations'))")
        connection.execute(sql.SQL("create schema if not exists {0}; set local search_path = {0}").format(schema))
        connection.execute(
            "create table if not exists migrations (name text primary key, applied_at timestamptz default now())"
        )
        applied = {name for (name,) in connection.execute("select name from migrations")}
        missing = {name: script for name, script in migrations_of(package).items() if name not in applied}
        for name, script in missing.items():
            connection.execute(script.read_bytes())
            connection.execute("insert into migrations (name) values (%s)", (name,))
    return list(missing)
