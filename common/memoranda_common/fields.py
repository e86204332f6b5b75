"""Reading and filling the fields of messages."""

from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def optional(message: Message, field: str, default: Any = None) -> Any:
    return getattr(message, field) if message.HasField(field) else default


def optional_id(message: Message, field: str) -> UUID | None:
    return UUID(getattr(message, field)) if message.HasField(field) else None


def optional_time(message: Message, field: str) -> datetime | None:
    if not message.HasField(field):
        return None
    time: Timestamp = getattr(message, field)
    return EPOCH + timedelta(seconds=time.seconds, microseconds=time.nanos // 1000)


def timestamp(time: datetime | None) -> Timestamp | None:
    if time is None:
        return None
    elapsed = time - EPOCH
    return Timestamp(seconds=elapsed.days * 86400 + elapsed.seconds, nanos=elapsed.microseconds * 1000)


def id_text(identifier: UUID | None) -> str | None:
    return None if identifier is None else str(identifier)
