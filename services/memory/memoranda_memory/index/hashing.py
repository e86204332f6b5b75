"""Keyed hashes: all that Qdrant learns of a word, a label or an id."""

from collections.abc import Mapping
from functools import lru_cache
from hashlib import blake2b

from memoranda_memory.index.stores.store import Terms

CACHED_TERMS = 16_384


class Hasher:
    def __init__(self, key: bytes) -> None:
        self._keyed = blake2b(key=key, digest_size=8)
        self._term = lru_cache(CACHED_TERMS)(lambda term: self.keyed(term) & 0xFFFFFFFF)

    def keyed(self, text: str) -> int:
        """A signed 64-bit integer."""
        digest = self._keyed.copy()
        digest.update(text.encode())
        return int.from_bytes(digest.digest(), signed=True)

    def terms(self, weights: Mapping[str, float]) -> Terms:
        hashed = {self._term(term): weight for term, weight in weights.items()}
        indices = sorted(hashed)
        return Terms(indices, [hashed[index] for index in indices])
