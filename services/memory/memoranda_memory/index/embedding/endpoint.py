"""An embedder behind an OpenAI-compatible API."""

import asyncio
import logging
import os
from collections.abc import Sequence

import aiohttp
import msgspec
import numpy as np

from memoranda_memory.index.embedding.embedder import Embedder, EmbedderError, Vector, unit
from memoranda_memory.index.embedding.model_files import Model

TEXTS_PER_REQUEST = 32
BULK_REQUESTS = 4
TIMEOUT = aiohttp.ClientTimeout(total=20, sock_connect=3)
REFUSED_INPUT = (400, 413, 422)

log = logging.getLogger(__name__)


class _Item(msgspec.Struct):
    index: int
    embedding: list[float]


class _Reply(msgspec.Struct):
    data: list[_Item]


class _RefusedError(EmbedderError):
    """The endpoint works, but will never take this input."""


class EndpointEmbedder(Embedder):
    """Its identity is the model's name, so the endpoint can move without a rebuild."""

    def __init__(self, model: Model) -> None:
        super().__init__(model, "endpoint", model.name)
        # An earlier generation's endpoint may be another provider's, which must not see this one's key.
        key = os.environ.get("MEMORANDA_EMBEDDER_API_KEY") if model.url == Model.configured().url else None
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._session: aiohttp.ClientSession | None = None
        self._bulk = asyncio.Semaphore(BULK_REQUESTS)

    async def start_query(self, text: str) -> asyncio.Future[Vector]:
        async def only_vector() -> Vector:
            return (await self._request([self.model.query_prefix + text]))[0]

        return asyncio.create_task(only_vector())

    async def documents(self, texts: Sequence[str]) -> list[Vector]:
        texts = [self.model.document_prefix + text for text in texts]
        if len(texts) <= 1:
            return await self._accepted(texts) if texts else []
        starts = range(0, len(texts), TEXTS_PER_REQUEST)
        parts = await asyncio.gather(*(self._in_bulk(texts[start : start + TEXTS_PER_REQUEST]) for start in starts))
        return [vector for part in parts for vector in part]

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    async def _in_bulk(self, texts: Sequence[str]) -> list[Vector]:
        async with self._bulk:
            return await self._accepted(texts)

    async def _accepted(self, texts: Sequence[str]) -> list[Vector]:
        """One text that the endpoint refuses must not hold up the index for ever: it is found by its words alone."""
        try:
            return await self._request(texts)
        except _RefusedError:
            if len(texts) > 1:
                return [vector for text in texts for vector in await self._accepted([text])]
        ordinary = await self.query("text")  # fails too if the fault is not the text's
        log.warning("The embedding endpoint refused a text, which is indexed by its words alone")
        return [np.zeros_like(ordinary)]

    async def _request(self, texts: Sequence[str]) -> list[Vector]:
        self._session = self._session or aiohttp.ClientSession(headers=self._headers, timeout=TIMEOUT)
        url = self.model.url.rstrip("/") + "/embeddings"
        try:
            async with self._session.post(url, json={"model": self.name, "input": texts}) as response:
                if response.status != 200:  # its body may quote the text
                    failure = _RefusedError if response.status in REFUSED_INPUT else EmbedderError
                    raise failure(f"the embedding endpoint (MEMORANDA_EMBEDDER_URL) answered {response.status}")
                items = msgspec.json.decode(await response.read(), type=_Reply).data
        except (aiohttp.ClientError, TimeoutError, msgspec.DecodeError) as error:
            raise EmbedderError(
                f"the embedding endpoint (MEMORANDA_EMBEDDER_URL) gave no usable answer: {type(error).__name__}"
            ) from None
        if len(items) != len(texts):
            raise EmbedderError(f"the embedding endpoint gave {len(items)} vectors for {len(texts)} texts")
        items.sort(key=lambda item: item.index)
        return [unit(np.array(item.embedding, dtype=np.float32)) for item in items]
