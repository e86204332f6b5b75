"""What every embedder offers."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memoranda_memory.index.embedding.model_files import Model

Vector = NDArray[np.float32]


class EmbedderError(Exception):
    """The embedder cannot answer now. The message holds none of the text."""


class Embedder(ABC):
    """Vectors have unit length. Two embedders with one `identity` give the same vector for a stored text."""

    def __init__(self, model: Model, *source: str) -> None:
        self.model = model
        self.name = model.name
        self.identity = hashlib.sha256("\0".join([*source, model.document_prefix]).encode()).hexdigest()[:16]

    @abstractmethod
    async def query(self, text: str) -> Vector:
        """Embed a search query, ahead of any bulk work."""

    @abstractmethod
    async def documents(self, texts: Sequence[str]) -> list[Vector]: ...

    @abstractmethod
    async def close(self) -> None: ...


def unit(vector: Vector) -> Vector:
    return vector / np.float32(np.sqrt(vector @ vector) or 1)
