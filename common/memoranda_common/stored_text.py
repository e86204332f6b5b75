"""Holding stored text to the limits of a write. The marks that stand for a secret or an erasure can have grown it."""

import re

from memoranda.v1.memory_pb2 import AddMemoryRequest, MemoryInput
from memoranda_common.rpc.validation import validate

_MARK = re.compile(r"\[(?:redacted:\w{1,32}|erased)\]")


def validate_stored(stored: AddMemoryRequest | MemoryInput) -> None:
    """Each mark counts as one character, the least that it can have replaced."""
    written = type(stored)()
    written.MergeFromString(stored.SerializeToString())
    for field, text in stored.ListFields():
        if field.name in ("content", "speaker", "source_ref", "metadata"):
            setattr(written, field.name, _MARK.sub("*", text))
    written.tags[:] = [_MARK.sub("*", tag) for tag in stored.tags]
    validate(written)
