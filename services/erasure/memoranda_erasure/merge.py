"""Merging a backup's ledger into the live one, so that a restore never rolls the ledger back."""

from typing import Any

import psycopg

_TABLES = ("entries", "targets", "tombstones", "holds")
_HOLD = "id, tenant_id, workspace_id, user_pseudonym, created_at, lifted_at"
_MERGE = f"""
delete from backup_entries b using erasure.entries e where e.id = b.id;
select erasure.enter(row(b.*)::erasure.entries) from (select * from backup_entries order by number) b;
insert into erasure.targets select * from backup_targets where entry_id in (select id from backup_entries);
insert into erasure.tombstones table backup_tombstones on conflict do nothing;
insert into erasure.holds ({_HOLD}) select {_HOLD} from backup_holds order by ordinal
on conflict (id) do update set lifted_at = excluded.lifted_at where holds.lifted_at is null;"""


class ForeignLedger(Exception):
    """The two ledgers belong to different installations."""


def merge_ledger(live_url: str, backup_url: str) -> int:
    """Append the entries that only the backup has, and return their number. A hold lifted in either stays lifted.

    Live entries keep their numbers. A main database that read the backup's numbering sees by the digest at its
    position that the order has changed, and goes through the whole ledger again.
    """
    with psycopg.connect(live_url) as live, psycopg.connect(backup_url) as backup:
        identity = "select id from erasure.ledger"
        if live.execute(f"{identity} for update").fetchall() != backup.execute(identity).fetchall():
            raise ForeignLedger
        for table in _TABLES:
            _copy(table, backup, live)
        live.execute(_MERGE)
        return int(live.execute("select count(*) from backup_entries").fetchall()[0][0])


def _copy(table: str, backup: psycopg.Connection[Any], live: psycopg.Connection[Any]) -> None:
    live.execute(f"create temporary table backup_{table} (like erasure.{table}) on commit drop")
    with (
        backup.cursor().copy(f"copy erasure.{table} to stdout") as source,
        live.cursor().copy(f"copy backup_{table} from stdin") as destination,
    ):
        for block in source:
            destination.write(block)
