"""Runs inside Mem0's environment: `python -m benchmarks.peers.in_mem0 LOCOMO_FILE DATABASE_URL`. Prints JSON."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

from mem0 import Memory

from benchmarks import locomo
from benchmarks.peers.workload import as_text, label_of, labelled, measure
from memoranda_memory.index.embedding.model_files import Model
from memoranda_memory.index.embedding.onnx import OnnxEmbedder


class Mem0:
    def __init__(self, database_url: str) -> None:
        embedder = OnnxEmbedder(Model())
        store = {"connection_string": database_url, "embedding_model_dims": len(embedder.encode(""))}
        # It insists on a hosted LLM and embedder at start. The first is never called, and the second is replaced.
        unused = {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": "http://127.0.0.1:9"}}
        self._memory = Memory.from_config(
            {"vector_store": {"provider": "pgvector", "config": store}, "llm": unused, "embedder": unused}
        )
        self._memory.embedding_model = SimpleNamespace(
            embed=lambda text, action=None: embedder.encode(text).tolist(),
            embed_batch=lambda texts, action=None: [embedder.encode(text).tolist() for text in texts],
        )

    def write(self, user: str, turn: locomo.Item) -> None:
        self.write_batch(user, [turn])

    def write_batch(self, user: str, turns: Sequence[locomo.Item]) -> None:
        messages = [{"role": "user", "content": as_text(turn), "name": label_of(turn)} for turn in turns]
        self._memory.add(messages, user_id=user, infer=False)

    def search(self, user: str, query: str) -> list[locomo.Item]:
        results = self._memory.search(query, top_k=10, filters={"user_id": user})["results"]
        return [labelled(result["actor_id"]) for result in results]


if __name__ == "__main__":
    print(json.dumps(measure(Mem0(sys.argv[2]), locomo.load(Path(sys.argv[1])), concurrent=False)))
