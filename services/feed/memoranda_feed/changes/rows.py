"""A row of the feed, as a message."""

from uuid import UUID

from google.protobuf.timestamp_pb2 import Timestamp

from memoranda.v1.feed_pb2 import Change, ChangeAction
from memoranda_common.enums import number
from memoranda_common.fields import id_text

# What `change_of` takes, from `feed.changes c`.
COLUMNS = """c.seq, c.id::text, c.memory_id::text, c.action::text, c.actor, c.actor_role, c.old_values, c.new_values,
    c.reason"""


def change_of(
    workspace_id: UUID | None,
    seq: int,
    change_id: str,
    memory_id: str | None,
    action: str,
    actor: str,
    actor_role: str,
    old_values: dict[str, str],
    new_values: dict[str, str],
    reason: str | None,
) -> Change:
    seconds, microseconds = divmod(seq, 1_000_000)
    return Change(
        seq=str(seq),
        id=change_id,
        memory_id=memory_id,
        action=number(ChangeAction, action),
        actor=actor,
        actor_role=actor_role,
        old_values=old_values,
        new_values=new_values,
        reason=reason,
        created_at=Timestamp(seconds=seconds, nanos=microseconds * 1000),
        workspace_id=id_text(workspace_id),
    )
