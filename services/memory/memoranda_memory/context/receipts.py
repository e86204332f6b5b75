"""The record of what a context held, and the feedback that answers it."""

from collections.abc import Sequence
from uuid import UUID, uuid4

from google.protobuf.empty_pb2 import Empty

from memoranda.v1.learning_pb2 import GiveFeedbackRequest
from memoranda_common.access.caller import Caller
from memoranda_common.access.visibility import keyed_id
from memoranda_common.errors import invalid, not_found
from memoranda_common.postgres import Database
from memoranda_memory.app import App
from memoranda_memory.memories.ownership import owner_of
from memoranda_memory.memories.record import Memory
from memoranda_memory.runs import record

RECEIPT_DAYS = 7

# A context does not wait for the disk: a crash can lose the last moment's receipts, and with them only some counts.
_ISSUE = """
insert into memory.receipts (id, reader, memory_ids)
select %(id)s, %(reader)s, %(memory_ids)b::uuid[] from set_config('synchronous_commit', 'off', true)"""
# Erasure follows deliveries, so these are durable. The update that changes nothing keeps the run from being erased.
_ISSUE_TO_RUN = f"""
with run as ({record.OPEN} on conflict (run_key) do update set entries = run.entries returning run_key),
delivered as (
    insert into memory.deliveries as earlier (run_key, memory_id, is_quoted)
    select run.run_key, m.id, m.id <> all(%(memory_ids)b::uuid[]) from run, memory.memories m
    where m.id = any(%(memory_ids)b::uuid[] || array(
        select source_id from memory.derivations where memory_id = any(%(abstractions)b::uuid[])))
    order by m.id for key share of m
    on conflict (run_key, memory_id) do update set is_quoted = false where earlier.is_quoted and not excluded.is_quoted
)
insert into memory.receipts (id, reader, memory_ids) values (%(id)s, %(reader)s, %(memory_ids)b::uuid[])"""
_READ = "select memory_ids from memory.receipts where id = %s and reader = %s"
_ANSWER = "update memory.receipts set answered = true where id = %s and not answered"
_EXPIRE = f"""
delete from memory.receipts where id = any(array(
    select id from memory.receipts where created_at < now() - interval '{RECEIPT_DAYS} days'
    limit 5000 for update skip locked))"""


async def issue(db: Database, caller: Caller, memories: Sequence[Memory], run_id: str | None) -> UUID:
    receipt_id = uuid4()
    receipt = {"id": receipt_id, "reader": _reader(caller), "memory_ids": [memory.id for memory in memories]}
    if run_id is None:
        await db.execute(_ISSUE, receipt)
    else:
        abstractions = [m.id for m in memories if (m.type, m.extraction) == ("abstraction", "consolidation")]
        await db.execute(_ISSUE_TO_RUN, receipt | {"abstractions": abstractions} | record.opening(caller, run_id))
    return receipt_id


async def give_feedback(app: App, caller: Caller, request: GiveFeedbackRequest) -> Empty:
    """Only a receipt's first feedback counts, so a retry cannot inflate a memory's utility."""
    receipt_id, used = UUID(request.receipt_id), set(map(UUID, request.used_ids))
    if (delivered := await app.db.value(_READ, (receipt_id, _reader(caller)))) is None:
        raise not_found("receipt")
    if not used.issubset(delivered):
        raise invalid("usedIds", "names a memory that was not in this receipt's context")

    async def count() -> None:
        app.usage.count("used", used)
        app.usage.count("ignored", set(delivered) - used)

    if await app.db.execute(_ANSWER, (receipt_id,)):
        await app.db.after_commit(count)
    return Empty()


async def expire(db: Database) -> bool:
    return await db.execute(_EXPIRE) > 0


def _reader(caller: Caller) -> UUID:
    return keyed_id(caller.audience_key, "receipt", str(caller.workspace), *owner_of(caller.subject))
