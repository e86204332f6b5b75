"""Erasing a subject, a workspace or a tenant, one short transaction at a time."""

from uuid import UUID

from memoranda_common.postgres import Database
from memoranda_memory.erasure import purging, tombstones
from memoranda_memory.erasure.catalogue import references_to
from memoranda_memory.erasure.order import Order, Progress
from memoranda_memory.erasure.planning import doubles_of
from memoranda_memory.erasure.selection import WORKSPACES, Selection, each_workspace
from memoranda_memory.memories.journal import Journal

BATCH = 250
ROWS_PER_DELETE = 1000

_NEXT = f"""
select m.id, w.id, m.ordinal from (select id from ({WORKSPACES}) w where id >= %(at_workspace)s order by id) w, lateral
    (select id, ordinal from memory.memories m
     where m.workspace_id = w.id and {{covered}}
       and m.ordinal > case when w.id = %(at_workspace)s then %(at_ordinal)s::bigint else 0 end
     order by ordinal limit {BATCH}) m
limit {BATCH}"""
_UNDER_GOALS = """
select id from memory.memories join memory.runs r using (run_key)
where run_key = any(%s) and r.goal is not null and position is not null"""
# A run in which a later memory or another agent's remains loses only its goal, and passes to that memory's writer.
# It takes that memory's time too, so that whichever erasure covers the memory covers the run, also in a replay.
_ERASE_RUNS = """
with passed as (
    update memory.runs r set goal = null, goal_is_quarantined = false, application_id = m.application_id,
        agent_id = m.agent_id,
        created_at = case when {named} then %(cutoff)s + interval '1 microsecond' else m.received_at end
    from unnest(%(runs)s::uuid[]) run (key), lateral
        (select * from memory.memories m where run_key = run.key and ({covered}) is not true limit 1) m
    where r.run_key = run.key returning r.run_key)
delete from memory.runs where run_key = any(%(runs)s::uuid[]) and run_key not in (select run_key from passed)"""
# The lock waits for the writes that are under way; later ones find the workspace closed.
_CLOSE_WORKSPACES = f"""
update memory.workspaces set deleted_at = now(), name = '' where id in
    (select id from memory.workspaces where id in ({WORKSPACES}) and deleted_at is null order by id for update)"""
_CLOSE_TENANT = "update memory.tenants set deleted_at = now() where id = %(tenant)s and deleted_at is null"
_DROP_WORKSPACES = f"""
delete from memory.workspaces w
where id in ({WORKSPACES}) and not exists (select from memory.memories where workspace_id = w.id)"""


async def erase_batch(
    journal: Journal, order: Order, selection: Selection, progress: Progress
) -> tuple[Progress, list[UUID]]:
    """Returns the new progress, and the memories that went."""
    db = journal.app.db
    if order.kind != "subject" and await _close(db, order, selection):
        return progress, []  # commit that at once
    at = {"at_workspace": progress.at_workspace, "at_ordinal": progress.at_ordinal}
    if rows := await db.rows(_NEXT.format(covered=selection.memories), selection.parameters | at):
        ids = await erase(journal, order, selection, [memory_id for memory_id, _, _ in rows])
        _, workspace_id, ordinal = rows[-1]
        return progress._replace(erased=progress.erased + len(ids), at_workspace=workspace_id, at_ordinal=ordinal), ids
    if await (_erase_runs(journal, selection) if order.kind == "subject" else _erase_belongings(db, selection)):
        return progress, []
    left, kept = await selection.count(db)
    if left:  # a write that began before the cut-off has committed behind the position
        return progress._replace(at_workspace=UUID(int=0), at_ordinal=0), []
    if order.kind != "subject":
        await db.execute(_DROP_WORKSPACES, selection.parameters)
    if order.kind == "tenant":
        await db.execute("delete from memory.tenants where id = %(tenant)s", selection.parameters)
    return progress._replace(applied=True, kept=kept), []


async def erase(journal: Journal, order: Order, selection: Selection | None, ids: list[UUID]) -> list[UUID]:
    """Returns the memories that went."""
    if order.kind != "subject":  # every copy is in the workspace too, and its feed goes as a whole
        await tombstones.bury(journal.app.db, order, ids)
        return ids
    doubles = await doubles_of(journal.app.db, ids, merged=True)
    memories = await purging.lock(journal, [*ids, *(double.id for double in doubles)])
    await purging.purge(journal, order, memories, selection)
    return [memory.id for memory in memories]


async def _close(db: Database, order: Order, selection: Selection) -> bool:
    closed = await db.execute(_CLOSE_TENANT, selection.parameters) if order.kind == "tenant" else 0
    return closed + await db.execute(_CLOSE_WORKSPACES, selection.parameters) > 0


async def _erase_runs(journal: Journal, selection: Selection) -> bool:
    db = journal.app.db
    some = f"select r.run_key from {each_workspace('memory.runs r', selection.runs)} r limit {BATCH}"
    # The lock waits for a write that is adding an entry, so that the next statements see it.
    runs = await db.column(
        f"select run_key from memory.runs where run_key = any(array({some})) for update", selection.parameters
    )
    if runs:
        if under_goals := await db.column(_UNDER_GOALS, (runs,)):
            await journal.app.withdraw_text(journal, under_goals)  # a procedure's heading quotes its entries' goal
        query = _ERASE_RUNS.format(named=selection.named, covered=selection.memories)
        await db.execute(query, selection.parameters | {"runs": runs})
    return bool(runs)


async def _erase_belongings(db: Database, selection: Selection) -> bool:
    """Whether some of what else the workspaces hold was erased. Their rows may stay, so nothing would cascade."""
    for table, column in await references_to(db, "memory.workspaces"):
        some = f"select ctid from {table} where {column} = any(array({WORKSPACES})) limit {ROWS_PER_DELETE}"
        query = f"delete from {table} where ctid = any(array({some}))"
        if table != "memory.memories" and await db.execute(query, selection.parameters):
            return True
    return bool(await db.value("select feed.forget(%(tenant)s, %(workspace)s::uuid)", selection.parameters))
