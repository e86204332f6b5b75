"""Planting a word, and finding where it has ended up."""

import os
import secrets
import string
from contextlib import suppress
from pathlib import Path

import psycopg
from psycopg import sql

EVERY_TABLE = """
    select schemaname, tablename from pg_tables where schemaname not in ('pg_catalog', 'information_schema')
    union all
    select schemaname, matviewname from pg_matviews where ispopulated
"""


def marker() -> str:
    """A new word of plain letters, which no screen takes for a credential."""
    return "xq" + "".join(secrets.choice(string.ascii_lowercase) for _ in range(10))


def tables_holding(url: str, text: str) -> list[str]:
    """The tables of a database with `text` in any column, in any case, or as bytes."""
    forms = [text.lower(), text.encode().hex()]
    search = sql.SQL("select from {} as r, unnest(%s::text[]) as form where position(form in lower(r::text)) > 0")
    with psycopg.connect(url, autocommit=True) as database:
        return [
            f"{schema}.{table}"
            for schema, table in database.execute(EVERY_TABLE).fetchall()
            if database.execute(search.format(sql.Identifier(schema, table)), [forms]).rowcount
        ]


def files_holding(folder: Path, text: str) -> list[Path]:
    """A running server may remove a file while this looks."""
    holding = []
    for parent, _, names in os.walk(folder):
        for file in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                if file.is_file() and text.encode() in file.read_bytes():
                    holding.append(file)
    return holding
