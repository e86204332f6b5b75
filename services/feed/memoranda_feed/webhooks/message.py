"""A change as a Standard Webhooks message."""

import hmac
from base64 import b64encode
from collections.abc import Iterable
from datetime import UTC

import msgspec

from memoranda.v1.feed_pb2 import Change, ChangeAction
from memoranda_common.enums import label
from memoranda_common.fields import optional

SECRET_BYTES = 32


def shown(secret: bytes) -> str:
    return f"whsec_{b64encode(secret).decode()}"


def body_of(change: Change) -> bytes:
    """`data` is the row as REST gives it."""
    action, created_at = label(ChangeAction, change.action), change.created_at.ToDatetime(UTC)
    row = {
        "seq": change.seq,
        "id": change.id,
        "memoryId": optional(change, "memory_id"),
        "action": action,
        "actor": change.actor,
        "actorRole": change.actor_role,
        "oldValues": dict(sorted(change.old_values.items())),
        "newValues": dict(sorted(change.new_values.items())),
        "reason": optional(change, "reason"),
        "createdAt": created_at,
        "workspaceId": optional(change, "workspace_id"),
    }
    return msgspec.json.encode({"type": f"memory.{action}", "timestamp": created_at, "data": row})


def signed_headers(message_id: str, sent_at: int, body: bytes, secrets: Iterable[bytes]) -> dict[str, str]:
    signed = f"{message_id}.{sent_at}.".encode() + body
    signatures = (f"v1,{b64encode(hmac.digest(secret, signed, 'sha256')).decode()}" for secret in secrets)
    return {"webhook-id": message_id, "webhook-timestamp": str(sent_at), "webhook-signature": " ".join(signatures)}
