"""Which model embeds, and where its files are. Light to import, so that a launcher can fetch the model first."""

import os
import sys
from dataclasses import dataclass, fields
from pathlib import Path

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"


class ModelError(Exception):
    """The embedder cannot be loaded. The message says which setting to look at."""


@dataclass(frozen=True)
class Model:
    """The MEMORANDA_EMBEDDER settings. They are recorded with the index, so they hold no secret."""

    name: str = DEFAULT_MODEL
    file: str = ""
    url: str = ""
    pooling: str = "mean"
    query_prefix: str = ""
    document_prefix: str = ""

    @classmethod
    def configured(cls) -> "Model":
        variables = {field.name: f"MEMORANDA_EMBEDDER_{field.name.upper()}" for field in fields(cls)}
        variables["name"] = "MEMORANDA_EMBEDDER"
        given = {name: value for name, variable in variables.items() if (value := os.environ.get(variable))}
        if "url" in given and "name" not in given:
            raise ModelError("MEMORANDA_EMBEDDER_URL needs MEMORANDA_EMBEDDER, the name of a model at that endpoint")
        if given.get("pooling", "mean") not in ("mean", "cls"):
            raise ModelError("MEMORANDA_EMBEDDER_POOLING must be mean or cls")
        return cls(**given)

    @property
    def files(self) -> tuple[str, str]:
        """The network and its tokenizer, relative to the model's folder."""
        usual = "onnx/model_quantized.onnx" if self.name == DEFAULT_MODEL else "onnx/model.onnx"
        return self.file or usual, TOKENIZER


def local_folder(model: Model) -> Path | None:
    """The folder that holds the model's files, if this machine has them."""
    folder = Path(model.name).expanduser()
    if not folder.is_dir():
        folder = _hub_snapshot(model.name)
    return folder if all((folder / file).is_file() for file in model.files) else None


def is_cached() -> bool:
    model = Model.configured()
    return bool(model.url or local_folder(model))


def ensure_model(model: Model | None = None) -> None:
    """Download the model, with progress on standard error, unless it is here already or runs elsewhere."""
    model = model or Model.configured()
    if model.url or local_folder(model):
        return
    wanted = f"{' and '.join(model.files)} of the embedder {model.name}"
    advice = "Check MEMORANDA_EMBEDDER (a Hugging Face model or a folder) and MEMORANDA_EMBEDDER_FILE."
    if Path(model.name).expanduser().is_dir():
        raise ModelError(f"Cannot find {wanted}. {advice}")

    from huggingface_hub import hf_hub_download  # costs 0.4 s and 30 MB, which a cached start need not pay

    try:
        for file in model.files:
            hf_hub_download(model.name, file)
    except Exception as error:
        raise ModelError(f"Cannot download {wanted}: {error}\n{advice}") from error


def _hub_snapshot(name: str) -> Path:
    """Follow the documented layout of the Hugging Face cache."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or f"{user_cache}/huggingface"
    repository = Path(os.environ.get("HF_HUB_CACHE") or f"{home}/hub").expanduser()
    repository /= "models--" + name.replace("/", "--")
    reference = repository / "refs" / "main"
    return repository / "snapshots" / (reference.read_text().strip() if reference.is_file() else "main")


if __name__ == "__main__":
    try:
        ensure_model()
    except ModelError as failure:
        sys.exit(str(failure))
