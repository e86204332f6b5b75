"""Turns text into vectors. Nothing heavy is imported until an embedder is loaded."""

from typing import TYPE_CHECKING

from memoranda_memory.index.embedding.model_files import Model

if TYPE_CHECKING:
    from memoranda_memory.index.embedding.embedder import Embedder


def load_embedder(model: Model | None = None) -> "Embedder":
    """Load the given or the configured model. Blocks while it reads the model's files."""
    model = model or Model.configured()
    if model.url:
        from memoranda_memory.index.embedding.endpoint import EndpointEmbedder

        return EndpointEmbedder(model)
    from memoranda_memory.index.embedding.onnx import OnnxEmbedder

    return OnnxEmbedder(model)
