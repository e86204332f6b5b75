"""An OpenAI-compatible embedding endpoint on loopback."""

import zlib
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.test_utils import TestServer


@dataclass
class Endpoint:
    """Its models are named `NAME-DIMENSIONS`, and count hashed words."""

    url: str = ""
    status: int = 200
    texts: list = field(default_factory=list)
    keys: set = field(default_factory=set)

    async def embeddings(self, request):
        asked = await request.json()
        self.keys.add(request.headers.get("Authorization"))
        status = 400 if any("unacceptable" in text for text in asked["input"]) else self.status
        if status != 200:
            return web.json_response({"error": asked["input"]}, status=status)
        self.texts += asked["input"]
        data = [{"index": n, "embedding": vector(asked["model"], text)} for n, text in enumerate(asked["input"])]
        return web.json_response({"data": data[::-1]})


def vector(model, text):
    counts = [0] * int(model.rpartition("-")[2])
    for word in text.lower().split():
        counts[zlib.crc32(f"{word} {model}".encode()) % len(counts)] += 1
    return counts


@asynccontextmanager
async def serving():
    endpoint, application = Endpoint(), web.Application()
    application.router.add_post("/v1/embeddings", endpoint.embeddings)
    async with TestServer(application) as server:
        endpoint.url = str(server.make_url("/v1"))
        yield endpoint
