"""Which id an imported memory has here. It keeps its own, unless another workspace has that one."""

from collections.abc import Iterable
from typing import Literal, NamedTuple
from uuid import UUID

from memoranda_common.access.visibility import keyed_id
from memoranda_common.postgres import Database
from memoranda_memory.memories.drafts import Place

# Held to commit, so that an erasure that starts meanwhile waits, and then finds the lines that quote its memory.
_KEEP = "select from memory.memories where id = any(%(ids)s) and tenant_id = %(tenant)s order by id for key share"
# One statement, so that a memory that is being erased is seen either as a row or as a tombstone.
_KNOWN = """
select id, case when workspace_id = %(workspace)s or (visibility = 'tenant' and tenant_id = %(tenant)s)
                then 'here' else 'elsewhere' end
from memory.memories where id = any(%(ids)s) and memory.reconciled()
union all select memory_id, 'erased' from memory.tombstones where memory_id = any(%(ids)s)"""


class Identity(NamedTuple):
    id: UUID
    standing: Literal["new", "here", "erased"]


async def identify(db: Database, place: Place, exported_ids: Iterable[UUID]) -> dict[UUID, Identity]:
    """The substitute depends only on the id and the workspace, so links hold across batches and repeats."""
    substitutes = {
        exported: keyed_id(place.audience_key, "import", str(place.workspace_id), str(exported))
        for exported in exported_ids
    }
    parameters = {
        "workspace": place.workspace_id,
        "tenant": place.tenant_id,
        "ids": [*substitutes, *substitutes.values()],
    }
    await db.execute(_KEEP, parameters)
    known = dict(await db.rows(_KNOWN, parameters))
    identities = {}
    for exported, substitute in substitutes.items():
        local = substitute if substitute in known or known.get(exported) == "elsewhere" else exported
        identities[exported] = Identity(local, known.get(local, "new"))
    return identities
