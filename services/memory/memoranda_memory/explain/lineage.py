"""What a memory derives from and replaces, and what derives from it and replaces it."""

from uuid import UUID

from memoranda.v1.memory_pb2 import Dependents, Lineage
from memoranda_common.access.caller import Caller
from memoranda_common.postgres import Database
from memoranda_memory.explain.links import links_to
from memoranda_memory.memories import reach
from memoranda_memory.memories.record import Memory, is_withheld
from memoranda_memory.supersession.dependents import DEPENDENTS

MAX_DERIVED_INTO = 1000
DEPENDENTS_SAMPLE = 10

_RELATIVES = f"""
with {DEPENDENTS},
later (id, step) as (
    select %(id)s::uuid, 0
    union all
    select (select superseded_by from memory.memories where id = later.id), step + 1 from later where id is not null
),
earlier (id, step, ordinal) as (
    select id, -1, ordinal from memory.memories where superseded_by = %(id)s
    union all
    select m.id, step - 1, m.ordinal from earlier, lateral
        (select id, ordinal from memory.memories where superseded_by = earlier.id offset 0) m
)
select
    array(select source_id from memory.derivations where memory_id = %(id)s order by position),
    array(select m.id from memory.derivations d join memory.memories m on m.id = d.memory_id
          where d.source_id = %(id)s order by m.ordinal limit {MAX_DERIVED_INTO}),
    array(select id from earlier where step = -1 order by ordinal),
    array(select id from earlier order by step, ordinal)
        || array(select id from later where id is not null order by step),
    (select count(*) from dependent),
    array(select id from dependent limit {DEPENDENTS_SAMPLE}),
    array(select m.source_ref from memory.derivations d join memory.memories m on m.id = d.source_id
          where d.memory_id = %(id)s and m.source_ref <> '' and m.state = 'active' and {reach.REACHABLE}
          order by d.position)"""


async def lineage_of(db: Database, caller: Caller, memory: Memory) -> tuple[Lineage, Dependents]:
    parameters = {"id": memory.id, "sources": [memory.id], "spared": [memory.id], **reach.parameters(caller)}
    ((sources, derived, replaced, chain, dependents, sample, source_refs),) = await db.rows(_RELATIVES, parameters)
    if len(chain) == 1:
        chain = []
    successor: list[UUID] = [memory.superseded_by] if memory.superseded_by else []
    links = await links_to(db, caller, [*sources, *derived, *chain, *sample, *successor])
    if memory.source_ref and not is_withheld(memory, caller):
        source_refs.insert(0, memory.source_ref)
    lineage = Lineage(
        derived_from=map(links.__getitem__, sources),
        derived_into=map(links.__getitem__, derived),
        superseded_by=links[successor[0]] if successor else None,
        supersedes=map(links.__getitem__, replaced),
        chain=map(links.__getitem__, chain),
        evidence_sources=dict.fromkeys(source_refs),
    )
    return lineage, Dependents(count=dependents, sample=map(links.__getitem__, sample))
