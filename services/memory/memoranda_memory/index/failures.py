"""Failures of the store and the embedder become API errors here."""

from collections.abc import Iterator
from contextlib import contextmanager

from memoranda_common.errors import ApiError
from memoranda_memory.index.embedding.embedder import EmbedderError
from memoranda_memory.index.stores.store import StoreError


@contextmanager
def as_unavailable() -> Iterator[None]:
    try:
        yield
    except (StoreError, EmbedderError) as error:
        raise ApiError("unavailable", str(error)) from error
