"""Which tables refer to memories and workspaces. Asking Postgres covers a new table without a change here."""

from typing import NamedTuple

from memoranda_common.postgres import Database

_REFERENCES = """
select c.conrelid::regclass::text, quote_ident(a.attname)
from pg_constraint c join pg_attribute a on (a.attrelid, a.attnum) = (c.conrelid, c.conkey[1])
where c.contype = 'f' and c.confrelid = %s::text::regclass order by 1, 2"""


class Reference(NamedTuple):
    table: str
    column: str


async def references_to(db: Database, table: str) -> list[Reference]:
    await db.execute("select memory.require_whole()")  # a restore drops the foreign keys
    return await db.records(Reference, _REFERENCES, (table,))
