"""Erasing memories together with their copies, in the journal's transaction."""

from collections.abc import Sequence
from uuid import UUID

from memoranda_memory.erasure import copies, tombstones
from memoranda_memory.erasure.order import Order
from memoranda_memory.erasure.selection import Selection
from memoranda_memory.memories.journal import Journal, lifecycle
from memoranda_memory.memories.record import COLUMNS, Memory
from memoranda_memory.supersession.dependents import flag_dependents
from memoranda_memory.supersession.succession import mend_lines

MAX_IDS_IN_A_FEED_ROW = 1000
_LOCK = f"select {COLUMNS} from memory.memories m where m.id = any(%s) order by m.id for update"
_REASONS = {"memory": "cascade", "expiry": "expired", "retention": "retention", "subject": "erasure"}


async def lock(journal: Journal, ids: Sequence[UUID]) -> list[Memory]:
    """Those that still exist. Nothing can change them or link to them until the transaction ends."""
    return await journal.app.db.records(Memory, _LOCK, (list(ids),))


async def purge(journal: Journal, order: Order, memories: Sequence[Memory], doomed: Selection | None = None) -> None:
    """The memories must be locked. `doomed` is what later batches of the same order will erase."""
    ids = [memory.id for memory in memories]
    if memories:
        flagged = await flag_dependents(journal, ids, "source_erased") if order.entry.flag_dependents else []
        await mend_lines(journal, ids)
        # Under retention, a younger message that says the same has its own time.
        scrubbed = [] if order.kind == "retention" else await copies.scrub_messages(journal, order, memories, doomed)
        # In one call, so that a procedure that is itself being erased is not remade for a scrubbed source.
        await journal.app.withdraw_text(journal, [*ids, *scrubbed])
        for memory in memories:
            _announce(journal, order, memory, flagged)
    await tombstones.bury(journal.app.db, order, ids)


def _announce(journal: Journal, order: Order, memory: Memory, flagged: Sequence[Memory]) -> None:
    named = order.kind == "memory" and memory.id == order.target_ids[0]
    values = {"lifecycle_state": "SoftDeleted"}
    if named and order.entry.flag_dependents:
        values["dependents_flagged"] = str(len(flagged))
        values["dependents_flagged_ids"] = ",".join(str(other.id) for other in flagged[:MAX_IDS_IN_A_FEED_ROW])
    journal.announce(memory, "delete", lifecycle(memory), values, None if named else _REASONS[order.kind])
