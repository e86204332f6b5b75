"""A run as Postgres holds it, and as a caller is shown it."""

from typing import Any, NamedTuple
from uuid import UUID

from memoranda.v1 import learning_pb2 as api
from memoranda_common.access.caller import Caller
from memoranda_common.access.visibility import Subject
from memoranda_common.enums import number
from memoranda_common.fields import id_text
from memoranda_common.postgres import Database
from memoranda_memory.memories import reach
from memoranda_memory.memories.drafts import Place
from memoranda_memory.runs.summarise import summarise

ENTRIES_READ_AT_EACH_END = 100
CHARACTERS_READ_OF_AN_ENTRY = 2_000


class Run(NamedTuple):
    run_key: UUID
    application_id: str | None
    agent_id: str | None
    user_id: str | None
    run_id: str
    goal: str | None
    goal_is_quarantined: bool
    outcome: str | None
    episode_id: UUID | None
    closed_entries: int
    extraction: str | None

    @property
    def subject(self) -> Subject:
        return Subject(self.application_id, self.agent_id, self.user_id)

    @property
    def usable_goal(self) -> str | None:
        return None if self.goal_is_quarantined else self.goal


COLUMNS = ", ".join(f"run.{field}" for field in Run._fields)

# An insert that lacks only its conflict clause. It takes `opening(...)`, and inserts nothing in a deleted workspace.
OPEN = """
insert into memory.runs as run
    (run_key, workspace_id, application_id, agent_id, user_id, run_id, goal, goal_is_quarantined)
select %(run_key)s, id, %(application_id)s, %(agent_id)s, %(user_id)s, %(run_id)s, %(goal)s, %(quarantined)s
from memory.workspaces where id = %(workspace)s and deleted_at is null and memory.reconciled() for key share"""

_BY_KEY = f"select {COLUMNS} from memory.runs run where run_key = %s and memory.reconciled()"
_ENTRIES = f"""
select m.position, m.speaker, left(m.content, {CHARACTERS_READ_OF_AN_ENTRY}) from memory.memories m
where m.run_key = %(run_key)s and m.position <= %(last)s and m.state = 'active' and {reach.REACHABLE}"""
_BOTH_ENDS = f"""
({_ENTRIES} order by m.position limit {ENTRIES_READ_AT_EACH_END})
union ({_ENTRIES} order by m.position desc limit {ENTRIES_READ_AT_EACH_END}) order by 1"""


def key_of(caller: Caller, run_id: str) -> UUID:
    return Place.of(caller).run_key(caller.subject, run_id)


def opening(caller: Caller, run_id: str, goal: str | None = None, *, quarantined: bool = False) -> dict[str, Any]:
    run = {"run_key": key_of(caller, run_id), "run_id": run_id, "goal": goal, "quarantined": quarantined}
    return {"workspace": caller.workspace, **run, **caller.subject._asdict()}


async def find(db: Database, run_key: UUID) -> Run | None:
    return next(iter(await db.records(Run, _BY_KEY, (run_key,))), None)


async def present(db: Database, caller: Caller, run: Run) -> api.Run:
    return api.Run(
        run_id=run.run_id,
        goal=run.goal if caller.key.can("curate") else run.usable_goal,
        goal_quarantined=run.goal_is_quarantined,
        status="closed" if run.episode_id else "open",
        outcome=number(api.Outcome, run.outcome),
        summary=await _summary(db, caller, run) if run.episode_id and caller.key.can("read") else None,
        episode_id=id_text(run.episode_id),
        extraction=run.extraction,
    )


async def _summary(db: Database, caller: Caller, run: Run) -> str | None:
    """Made at each read from the entries that the caller can see now, so there is no copy to erase or to leak."""
    entries = await db.rows(
        _BOTH_ENDS, {"run_key": run.run_key, "last": run.closed_entries, **reach.parameters(caller)}
    )
    lines = []
    for entry, start, end in summarise([content for _, _, content in entries], run.usable_goal):
        _, speaker, content = entries[entry]
        lines.append(f"{speaker}: {content[start:end]}" if speaker else content[start:end])
    return "\n".join(lines) or None
