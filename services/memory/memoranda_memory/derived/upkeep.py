"""Keeps an abstraction or a procedure equal to what its sources now give."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from memoranda_common.access.caller import SYSTEM
from memoranda_common.postgres import Database
from memoranda_memory.app import App
from memoranda_memory.derived.composing import Composed, Source, compose
from memoranda_memory.memories.journal import Journal, changing
from memoranda_memory.memories.record import COLUMNS, Memory
from memoranda_memory.memories.updating import rewrite

SOURCE_COLUMNS = f"""{COLUMNS},
    (select goal from memory.runs where run_key = m.run_key and outcome = 'success' and not goal_is_quarantined)"""

_QUOTING = f"""
with edited as (update memory.gatherings set is_edited = true where memory_id = any(%(ids)s))
select {COLUMNS} from memory.memories m
where m.id = any(array(select memory_id from memory.derivations where source_id = any(%(ids)s)))
  and m.extraction = 'consolidation' and m.id <> all(%(ids)s) order by m.id for no key update"""
# Not `SERVABLE`: erasures are replayed before the database counts as reconciled.
_OTHER_SOURCES = f"""
select {SOURCE_COLUMNS} from memory.memories m
where m.id = any(array(select source_id from memory.derivations where memory_id = %s and source_id <> all(%s)))
  and m.state = 'active' and (m.expires_at is null or m.expires_at > now())"""
_RELINK = """
with dropped as (delete from memory.derivations where memory_id = %(id)s and source_id <> all(%(sources)s::uuid[])),
forgotten as (update memory.history set old_value = null where memory_id = %(id)s and action = 'UPDATE')
insert into memory.derivations (memory_id, source_id, position)
select %(id)s, source_id, position from unnest(%(sources)s::uuid[]) with ordinality source (source_id, position)
on conflict (memory_id, source_id) do update set position = excluded.position"""
# Expiry hides it at once, and erases it by the usual way: through the ledger, and minding holds.
_RETIRE = """
with released as (delete from memory.gatherings where memory_id = %(id)s)
update memory.memories set expires_at = now() where id = %(id)s"""
_DATE_AS_SOURCES = """
update memory.memories m set received_at = coalesce(
    (select max(source.received_at) from memory.derivations d join memory.memories source on source.id = d.source_id
     where d.memory_id = m.id), m.received_at)
where m.id = any(%s)"""
_EXPIRED_SOURCES = """
select m.id from memory.memories m where m.expires_at <= now() and memory.reconciled() and exists (
    select from memory.derivations d join memory.memories quoting on quoting.id = d.memory_id
    where d.source_id = m.id and quoting.extraction = 'consolidation' offset 0)
limit 200"""
_LAPSED_SOURCES = """
select memory_id from memory.gathering_sources where lapses_at <= now() and memory.reconciled()
order by lapses_at limit 200"""
_FORGET_LAPSED = "delete from memory.gathering_sources where memory_id = any(%s) and lapses_at <= now()"


def source_of(*row: Any) -> Source:
    return Source(Memory._make(row[:-1]), row[-1])


async def withdraw(journal: Journal, memory_ids: Sequence[UUID]) -> None:
    """These memories were updated or are about to be erased: nothing that consolidation made may quote them."""
    db, ids = journal.app.db, list(memory_ids)
    for quoting in await db.records(Memory, _QUOTING, {"ids": ids}):
        await remake(journal, quoting, compose(await db.records(source_of, _OTHER_SOURCES, (quoting.id, ids))))


async def withdraw_expired(app: App) -> bool:
    """Erasure would do it some seconds later, but not while a hold keeps the source."""
    if expired := await app.db.column(_EXPIRED_SOURCES):
        async with changing(app, SYSTEM) as journal:
            await withdraw(journal, expired)
    return bool(expired)


async def withdraw_lapsed(app: App) -> bool:
    """A fact that passes its `validTo` is not written to, so nothing else would take it out of an abstraction."""
    if lapsed := await app.db.column(_LAPSED_SOURCES):
        async with changing(app, SYSTEM) as journal:
            await app.db.execute(_FORGET_LAPSED, (lapsed,))
            await withdraw(journal, lapsed)
    return bool(lapsed)


async def remake(journal: Journal, derived: Memory, composed: Composed | None) -> None:
    """Gives a locked memory this text and these sources, and keeps none of its earlier text."""
    db = journal.app.db
    await db.execute(_RELINK, {"id": derived.id, "sources": [s.id for s in composed.sources] if composed else []})
    if composed is None:
        await db.execute(_RETIRE, {"id": derived.id})
    if (content := composed.content if composed else "") != derived.content:
        await rewrite(journal, derived, content, [], keep_revision=False)


async def date_as_sources(db: Database, memory_ids: Sequence[UUID]) -> None:
    """Then an erasure whose cut-off covers the sources also covers what background work made of them meanwhile."""
    await db.execute(_DATE_AS_SOURCES, (list(memory_ids),))
