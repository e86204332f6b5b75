"""A migrated database with the index running over it, changed by plain SQL so that each step can be left out."""

import asyncio
from contextlib import asynccontextmanager
from uuid import UUID, uuid4

from memoranda_memory.index.documents import Query
from memoranda_memory.index.search_index import SearchIndex
from memoranda_memory.memories.record import COLUMNS, NEXT_VERSION, Memory
from memoranda_memory.text.terms import terms

AUDIENCE = UUID(int=1)
LONG = "The meeting went on and on. " * 200

_ADD = f"""
with tenant as (insert into memory.tenants (name, audience_key) values ('', '') returning id),
     workspace as (insert into memory.workspaces (tenant_id, name) select id, '' from tenant returning id, tenant_id)
insert into memory.memories as m
    (id, tenant_id, workspace_id, audience, type, content, visibility, tags, metadata, confidence, valid_from,
     created_at, updated_at, version, state, quarantine_reasons, extraction, entities)
select new.id, tenant_id, workspace.id, %s, 'fact', content, 'user', '{{}}', '{{}}', 1, now(),
     now(), now(), 1, 'active', '{{}}', 'direct', '{{}}'
from workspace, unnest(%s::uuid[], %s::text[]) as new (id, content)
returning {COLUMNS}"""


class Installation:
    def __init__(self, db):
        self.db = db

    @asynccontextmanager
    async def index(self):
        index = SearchIndex(self.db)
        async with index.running():
            yield index

    async def add(self, *contents):
        return await self.db.records(Memory, _ADD, [AUDIENCE, [uuid4() for _ in contents], list(contents)])

    async def change(self, memory, **fields):
        changes = ", ".join(f"{field} = %s" for field in fields)
        query = f"update memory.memories m set {changes}, {NEXT_VERSION} where id = %s returning {COLUMNS}"
        return Memory(*await self.db.row(query, [*fields.values(), memory.id]))

    async def delete(self, *memories):
        await self.db.execute("delete from memory.memories where id = any(%s)", [ids(memories)])

    async def back_up(self):
        for table in ("memories", "index_generations", "index_owed"):
            await self.db.execute(f"create table public.{table} as table memory.{table}")

    async def restore(self):
        """As pg_restore does it: with no trigger."""
        async with self.db.transaction():
            await self.db.execute("set local session_replication_role = replica")
            for table in ("memories", "index_generations", "index_owed"):
                await self.db.execute(f"delete from memory.{table}")
                await self.db.execute(f"insert into memory.{table} overriding system value table public.{table}")

    async def generations(self):
        return await self.db.column("select name from memory.index_generations order by live desc")


def ids(memories):
    return [memory.id for memory in memories]


async def search(index, text, audience=AUDIENCE):
    return await index.search(Query(text, dict.fromkeys(terms(text), 1.0), [audience], limit=1000))


async def holding(index, word, audience=AUDIENCE):
    """The memories that the index has this word for."""
    return {hit.memory for hit in (await search(index, word, audience)).lexical}


async def until(check, seconds=60):
    async with asyncio.timeout(seconds):
        while not await check():
            await asyncio.sleep(0.02)


async def swept(index):
    async def nothing_owed():
        return not await index.lag()

    await until(nothing_owed)
