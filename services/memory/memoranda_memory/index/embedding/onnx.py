"""A sentence embedder on onnxruntime."""

import asyncio
import hashlib
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from memoranda_memory.index.embedding.embedder import Embedder, Vector, unit
from memoranda_memory.index.embedding.model_files import Model, ModelError, ensure_model, local_folder

MAX_TOKENS = 256
MAX_THREADS = 8
TEXTS_PER_TASK = 4
BULK_NICENESS = 5

Tokens = dict[str, NDArray[np.int64]]


class OnnxEmbedder(Embedder):
    """Runs one text at a time: an int8 model's output depends on what else is in its batch.

    Queries and single writes have their own threads, so they never queue behind a bulk load.
    """

    def __init__(self, model: Model) -> None:
        ensure_model(model)
        folder = local_folder(model)
        if folder is None:
            raise ModelError(f"The embedder {model.name} is not in the Hugging Face cache: check HF_HUB_CACHE")
        network, vocabulary = (folder / file for file in model.files)
        super().__init__(model, _digest(network), _digest(vocabulary), model.pooling)
        try:
            tokenizer = Tokenizer.from_file(vocabulary)
            tokenizer.padding = None
            tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = _session(network)
            self._inputs = [given.name for given in self._session.get_inputs()]
            self._output = [self._session.get_outputs()[0].name]
            self.encode("")
        except Exception as error:  # onnxruntime's errors share no other base
            raise ModelError(f"MEMORANDA_EMBEDDER: {model.name} is not a usable text embedder: {error}") from error
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        self._prompt = ThreadPoolExecutor(min(cores, MAX_THREADS), "embed")
        self._bulk = ThreadPoolExecutor(min(cores, MAX_THREADS), "embed-bulk", _give_way)

    def encode(self, text: str) -> Vector:
        return self._run(self._tokenized(text))

    def _tokenized(self, text: str) -> Tokens:
        ids = np.array([self._tokenizer.encode(text, encode_special_tokens=True).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return {name: known[name] for name in self._inputs}

    def _run(self, tokens: Tokens) -> Vector:
        output: Vector = self._session.run(self._output, tokens)[0][0]
        if output.ndim == 2:  # a vector for each token, not yet pooled
            output = output[0] if self.model.pooling == "cls" else output.sum(axis=0)
        return unit(output.astype(np.float32, copy=False))

    async def start_query(self, text: str) -> asyncio.Future[Vector]:
        """The thread needs the GIL until the network runs, and a search of the embedded index would keep it."""
        loop, started = asyncio.get_running_loop(), asyncio.Event()
        tokens = self._tokenized(self.model.query_prefix + text)

        def run() -> Vector:
            loop.call_soon_threadsafe(started.set)
            return self._run(tokens)

        embedding = loop.run_in_executor(self._prompt, run)
        await started.wait()
        return embedding

    async def documents(self, texts: Sequence[str]) -> list[Vector]:
        loop = asyncio.get_running_loop()
        if len(texts) <= TEXTS_PER_TASK:
            return await loop.run_in_executor(self._prompt, self._encode_documents, texts)
        parts = await asyncio.gather(
            *(
                loop.run_in_executor(self._bulk, self._encode_documents, texts[start : start + TEXTS_PER_TASK])
                for start in range(0, len(texts), TEXTS_PER_TASK)
            )
        )
        return [vector for part in parts for vector in part]

    async def close(self) -> None:
        """The threads end with the last reference, so a query that is still under way can finish."""

    def _encode_documents(self, texts: Sequence[str]) -> list[Vector]:
        return [self.encode(self.model.document_prefix + text) for text in texts]


def _session(network: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _give_way() -> None:
    if sys.platform == "linux":  # elsewhere the whole process would be lowered, not this thread
        os.nice(BULK_NICENESS)
