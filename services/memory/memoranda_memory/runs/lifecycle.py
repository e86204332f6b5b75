"""Opening, reading and closing a run."""

from uuid import uuid4

from memoranda.v1 import learning_pb2 as api
from memoranda_common.access.caller import Caller
from memoranda_common.enums import label
from memoranda_common.errors import ApiError, invalid, not_found
from memoranda_common.fields import optional
from memoranda_memory.app import App
from memoranda_memory.derived import sources
from memoranda_memory.extraction.llm import configured_llm
from memoranda_memory.memories.screened import Screen
from memoranda_memory.runs import record
from memoranda_memory.runs.record import COLUMNS, Run

_OPEN = f"""
{record.OPEN}
on conflict (run_key) do update set goal = excluded.goal, goal_is_quarantined = excluded.goal_is_quarantined
returning {COLUMNS}"""
_LOCK = f"select {COLUMNS} from memory.runs run where run_key = %s and memory.reconciled() for no key update"
_CLOSE = f"""
with credited as (
    update memory.deliveries set outcome = %(outcome)s, closed_at = now() where run_key = %(run_key)s and not is_quoted)
update memory.runs run set outcome = %(outcome)s, episode_id = coalesce(episode_id, gen_random_uuid()),
    closed_entries = entries, extraction_attempts = 0, extraction_due_at = now(),
    extraction = case when %(extract)s then 'pending' else nullif(extraction, 'pending') end
where run_key = %(run_key)s and memory.reconciled() returning {COLUMNS}"""


async def open_run(app: App, caller: Caller, request: api.OpenRunRequest) -> api.Run:
    run_id = optional(request, "run_id") or str(uuid4())
    screen = Screen(await app.policies.of(caller.workspace))
    goal = screen.clean("goal", request.goal)
    opening = record.opening(caller, run_id, goal, quarantined=bool(screen.quarantine_reasons()))
    async with app.db.transaction():
        for earlier in await app.db.records(Run, _LOCK, (opening["run_key"],)):
            if earlier.episode_id and earlier.goal != goal:
                raise invalid("runId", "names a run that is closed, so its goal cannot change")
        if not (opened := await app.db.records(Run, _OPEN, opening)):
            raise not_found("workspace")
    reply = await record.present(app.db, caller, opened[0])
    if not request.HasField("run_id"):
        reply.generated_id = run_id
    return reply


async def get_run(app: App, caller: Caller, request: api.GetRunRequest) -> api.Run:
    return await _read(app, caller, request.run_id)


async def close_run(app: App, caller: Caller, request: api.CloseRunRequest) -> api.Run:
    """Closing again takes in later entries and replaces the outcome; nothing is credited twice."""
    has_llm = configured_llm().llm_url is not None
    closing = {
        "run_key": record.key_of(caller, request.run_id),
        "outcome": label(api.Outcome, request.outcome),
        "extract": optional(request, "extract", has_llm),
    }
    async with app.db.transaction():
        if not (closed := await app.db.records(Run, _CLOSE, closing)):
            raise not_found("run")
        if closing["extract"] and not has_llm:
            raise ApiError("no_extractor", "extract needs an LLM endpoint, and MEMORANDA_LLM_URL is not set")
        run = closed[0]
        await sources.offer_run(app.db, run.run_key, run.usable_goal if run.outcome == "success" else None)
    return await record.present(app.db, caller, run)


async def run_again(
    app: App, caller: Caller, request: api.OpenRunRequest | api.CloseRunRequest, reply: api.Run
) -> api.Run:
    """For a repeated Idempotency-Key. A stored reply keeps a run's id only if the server chose it."""
    again = await _read(app, caller, request.run_id or reply.generated_id)
    again.MergeFrom(api.Run(generated_id=optional(reply, "generated_id")))
    return again


async def _read(app: App, caller: Caller, run_id: str) -> api.Run:
    if not (run := await record.find(app.db, record.key_of(caller, run_id))):
        raise not_found("run")
    return await record.present(app.db, caller, run)
