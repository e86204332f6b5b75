"""Installing the peers into environments of their own, and running them with their telemetry off."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from psycopg import sql

from benchmarks.peers.over_rest import Hindsight
from benchmarks.peers.workload import Figures
from memoranda_cli.stack import conda
from memoranda_cli.stack.folder import DataFolder
from memoranda_cli.stack.postgres import MAJOR_VERSION, Postgres, running_alone
from memoranda_memory.index.embedding.model_files import Model, local_folder
from tests.support.stack import free_port
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
HINDSIGHT, MEM0 = "hindsight-api-slim[local-onnx]==1.2.0", "mem0ai==2.2.1"
QUIET = {
    "MEM0_TELEMETRY": "False",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


def _environment(name: str, from_conda: list[str], from_pypi: list[str]) -> Path:
    programs = conda.installed(f"peer-{name}", "python 3.11.*", *from_conda)
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "pip", "install", "--quiet", "--python", programs / "python", *from_pypi], check=True)
    return programs


@contextmanager
def postgres_with_pgvector(folder: Path) -> Iterator[Postgres]:
    """The same build and settings as Memoranda's own, with a database for each peer."""
    prefix = conda.installed("peer-pgvector", f"libpq {MAJOR_VERSION}.*", "pgvector").parent
    paths = {"extension_control_path": f"$system:{prefix}/share", "dynamic_library_path": f"$libdir:{prefix}/lib"}
    with running_alone(DataFolder(folder)) as postgres:
        for name in ("hindsight", "mem0"):
            postgres.create_database(name)
        with postgres.connect() as connection:
            for setting, path in paths.items():
                connection.execute(sql.SQL("alter role all set {} = {}").format(sql.Identifier(setting), path))
        yield postgres


@contextmanager
def hindsight(postgres: Postgres, folder: Path) -> Iterator[Hindsight]:
    model, port = Model.configured(), free_port()
    files = local_folder(model)
    assert files, "Memoranda has run, so its model is cached"
    options = {
        "HOST": "127.0.0.1",
        "PORT": str(port),
        "DATABASE_URL": postgres.url("hindsight"),
        "LOG_LEVEL": "warning",
        "WORKER_ID": "benchmark",
        "OTEL_TRACES_ENABLED": "false",
        "LLM_PROVIDER": "none",
        "RERANKER_PROVIDER": "rrf",
        "EMBEDDINGS_PROVIDER": "onnx",
        "EMBEDDINGS_ONNX_MODEL_PATH": str(files / model.files[0]),
        "EMBEDDINGS_ONNX_TOKENIZER_NAME_OR_PATH": model.name,
        "EMBEDDINGS_ONNX_QUERY_PREFIX": "",
        "EMBEDDINGS_ONNX_PASSAGE_PREFIX": "",
    }
    variables = os.environ | QUIET | {f"HINDSIGHT_API_{name}": value for name, value in options.items()}
    program = _environment("hindsight", [], [HINDSIGHT]) / "hindsight-api"
    with subprocess.Popen([program], env=variables, cwd=folder, stdout=sys.stderr) as server:

        def answers() -> bool:
            assert server.poll() is None, "Hindsight did not start"
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
            return False

        try:
            eventually(answers, 300)
            yield Hindsight(port)
        finally:
            server.terminate()


def measure_mem0(postgres: Postgres, folder: Path, locomo_file: Path) -> Figures:
    packages = [MEM0, "psycopg[binary,pool]", "onnxruntime", "tokenizers"]
    python = _environment("mem0", ["spacy-model-en_core_web_sm"], packages) / "python"
    path = os.pathsep.join(str(ROOT / part) for part in (".", "services/memory"))
    variables = os.environ | QUIET | {"PYTHONPATH": path, "MEM0_DIR": str(folder)}
    command = [str(python), "-m", "benchmarks.peers.in_mem0", str(locomo_file), postgres.url("mem0")]
    figures: Figures = json.loads(subprocess.check_output(command, env=variables).splitlines()[-1])
    return figures
