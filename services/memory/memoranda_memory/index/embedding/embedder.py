"""What every embedder offers."""

import asyncio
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

    async def query(self, text: str) -> Vector:
        return await (await self.start_query(text))

    @abstractmethod
    async def start_query(self, text: str) -> asyncio.Future[Vector]:
        """Embed a search query, ahead of any bulk work. Returns once the caller's own work would not hold it up."""

    @abstractmethod
    async def documents(self, texts: Sequence[str]) -> list[Vector]: ...

    @abstractmethod
    async def close(self) -> None: ...


def unit(vector: Vector) -> Vector:
    return vector / np.float32(np.sqrt(vector @ vector) or 1)
