"""What one pass covers."""

from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from memoranda_memory.memories import reach
from memoranda_memory.memories.drafts import Place

# A memory that consolidation may act on.
CURRENT = f"m.state = 'active' and {reach.validity()} and {reach.SERVABLE}"
# A row `owed` of a queue that the pass covers.
IS_DUE = """owed.workspace_id = %(workspace)s and owed.owed_at < %(before)s and (%(audiences)s::uuid[] is null
    or (select audience from memory.memories where id = owed.memory_id) = any(%(audiences)s::uuid[]))"""


class Extent(NamedTuple):
    place: Place
    written_before: datetime
    audiences: list[UUID] | None = None
    """None for the whole workspace."""

    @property
    def parameters(self) -> dict[str, Any]:
        return {"workspace": self.place.workspace_id, "before": self.written_before, "audiences": self.audiences}
