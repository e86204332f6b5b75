"""Works through a closed run's entries, a few at a time. Its progress is on the run, so a restart loses nothing."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from memoranda_common.access.caller import SYSTEM
from memoranda_common.errors import ApiError
from memoranda_memory.app import App
from memoranda_memory.derived.upkeep import date_as_sources
from memoranda_memory.extraction.llm import Finding, LlmError, LlmSettings, Said, ask_for_findings
from memoranda_memory.memories import reach
from memoranda_memory.memories.drafts import Draft, Place
from memoranda_memory.memories.journal import changing
from memoranda_memory.memories.record import COLUMNS, Memory
from memoranda_memory.memories.screened import screen
from memoranda_memory.memories.storing import store

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 8
MAX_ENTRIES = 40
MAX_CHARACTERS = 24_000
CONFIDENCE = 0.8

# The claim is a lease: no lock is held while the model thinks, and a replica that dies gives the run up.
_CLAIM = """
update memory.runs run set extraction_due_at = now() + %s, extraction_attempts = extraction_attempts + 1
from memory.workspaces w join memory.tenants t on t.id = w.tenant_id
where w.id = run.workspace_id and run.run_key = (
    select run_key from memory.runs where extraction = 'pending' and extraction_due_at <= now() and memory.reconciled()
    order by extraction_due_at limit 1 for no key update skip locked)
returning run_key, extracted_entries, closed_entries, extraction_attempts, w.tenant_id, w.id, t.audience_key"""
_ENTRIES = f"""
select {COLUMNS} from memory.memories m
where m.run_key = %s and m.position > %s and m.position <= %s and m.state = 'active' and {reach.SERVABLE}
order by m.position limit {MAX_ENTRIES}"""
_LOCK = (
    f"select m.id, m.version from memory.memories m where m.id = any(%s) and {reach.SERVABLE} order by m.id for share"
)
_ADVANCE = """
update memory.runs set extracted_entries = %(to)s, extraction_attempts = 0, extraction_due_at = now(),
    extraction = case when %(to)s >= closed_entries then 'done' else extraction end
where run_key = %(run_key)s and extracted_entries = %(from)s"""
_PUT_OFF = """
update memory.runs set extraction_due_at = now() + %s, extraction = %s where run_key = %s and extraction = 'pending'"""


class _Job(NamedTuple):
    run_key: UUID
    extracted: int
    last: int
    attempts: int
    tenant_id: UUID
    workspace_id: UUID
    audience_key: bytes


async def extract_next(app: App, llm: LlmSettings) -> bool:
    if not (claimed := await app.db.records(_Job, _CLAIM, (timedelta(seconds=llm.llm_timeout_seconds + 15),))):
        return False
    job = claimed[0]
    entries = _one_request(await app.db.records(Memory, _ENTRIES, (job.run_key, job.extracted, job.last)))
    said = [Said(e.speaker, f"{e.occurred_at or e.created_at:%Y-%m-%d}", e.content[:MAX_CHARACTERS]) for e in entries]
    try:
        findings = await ask_for_findings(llm, said) if said else []
    except LlmError as error:
        retries = error.worth_retrying and job.attempts < MAX_ATTEMPTS
        log.warning("extraction %s: %s", "will be tried again" if retries else "has failed", error)
        wait = timedelta(seconds=3 ** (job.attempts - 1))
        await app.db.execute(_PUT_OFF, (wait, "pending" if retries else "failed", job.run_key))
    else:
        await _keep(app, job, entries, findings)
    return True


def _one_request(entries: Sequence[Memory]) -> list[Memory]:
    """A finding may draw on anything that the model saw, so it sees only entries with the same readers."""
    taken: list[Memory] = []
    room = MAX_CHARACTERS
    for entry in entries:
        room -= len(entry.content)
        if taken and (room < 0 or entry.audience != taken[0].audience):
            break
        taken.append(entry)
    return taken


async def _keep(app: App, job: _Job, entries: Sequence[Memory], findings: Sequence[Finding]) -> None:
    policy = await app.policies.of(job.workspace_id)
    drafts = []
    for finding in findings:
        with suppress(ApiError):  # the workspace's policy refuses a credential in it
            drafts.append(screen(_draft(finding, entries), policy).draft)
    async with changing(app, SYSTEM) as journal:
        if dict(await app.db.rows(_LOCK, ([entry.id for entry in entries],))) != {e.id: e.version for e in entries}:
            # An entry changed or went while the model read it, so the answer is dropped and the rest are sent again.
            await app.db.execute(_PUT_OFF, (timedelta(), "pending", job.run_key))
            return
        progress = {"run_key": job.run_key, "from": job.extracted, "to": entries[-1].position if entries else job.last}
        if await app.db.execute(_ADVANCE, progress) and drafts:
            stored = await store(journal, Place(job.tenant_id, job.workspace_id, job.audience_key), drafts)
            await date_as_sources(app.db, [item.memory.id for item in stored])


def _draft(finding: Finding, entries: Sequence[Memory]) -> Draft:
    sources = [entries[number] for number in sorted(set(finding.sources))]
    first = sources[0]
    return Draft(
        writer=first.subject,
        content=finding.content.strip(),
        type=finding.type,
        visibility="workspace" if first.visibility == "tenant" else first.visibility,
        run_id=first.run_id,
        confidence=CONFIDENCE,
        occurred_at=first.occurred_at,
        derived_from=tuple(source.id for source in sources),
        extraction="llm",
        entry_id=first.id,
    )
