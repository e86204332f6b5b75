import asyncio
import os
import subprocess
import sys

import numpy as np
import pytest

from memoranda_memory.index.embedding import load_embedder
from memoranda_memory.index.embedding.embedder import EmbedderError
from memoranda_memory.index.embedding.model_files import Model, ModelError, local_folder
from tests.index.endpoint import vector

pytestmark = pytest.mark.anyio

NETWORK = Model().files[0]


@pytest.fixture(scope="module")
def embedder():
    return load_embedder(Model())


@pytest.fixture
def folder(embedder, tmp_path):
    (tmp_path / "net.onnx").symlink_to(local_folder(Model()) / NETWORK)
    (tmp_path / "tokenizer.json").write_bytes((local_folder(Model()) / "tokenizer.json").read_bytes())
    return tmp_path


def test_meaning_counts_for_more_than_words(embedder):
    query, related, unrelated = map(embedder.encode, ["What pet does she own?", "She has a dog.", "She owes tax."])
    assert np.linalg.norm(query) == pytest.approx(1)
    assert query @ related > query @ unrelated + 0.1


def test_a_special_token_is_ordinary_text(embedder):
    assert np.array_equal(embedder.encode("a [SEP] b"), embedder.encode("a [ sep ] b"))


@pytest.mark.parametrize("text", ["", " ", "<|endoftext|>", "🙂" * 500, "word " * 20_000], ids=len)
def test_any_text_has_a_vector(embedder, text):
    assert np.linalg.norm(embedder.encode(text)) == pytest.approx(1)


async def test_a_vector_does_not_depend_on_its_batch(embedder):
    texts = [f"note {number} " + "long " * number for number in range(11)]
    assert np.array_equal(await embedder.documents(texts), [embedder.encode(text) for text in texts])


async def test_a_query_does_not_queue_behind_a_bulk_load(embedder):
    bulk = asyncio.ensure_future(embedder.documents(["a rather long note " * 50] * 400))
    await asyncio.sleep(0.01)
    await embedder.query("anything")
    assert not bulk.done()
    bulk.cancel()


def test_identity_follows_the_files_and_not_their_place(embedder, folder):
    assert load_embedder(Model(str(folder), "net.onnx")).identity == embedder.identity
    assert load_embedder(Model(str(folder), "net.onnx", pooling="cls")).identity != embedder.identity
    tokenizer = folder / "tokenizer.json"
    tokenizer.write_text(tokenizer.read_text().replace('"lowercase": true', '"lowercase": false'))
    assert load_embedder(Model(str(folder), "net.onnx")).identity != embedder.identity


def test_a_missing_or_broken_model_names_the_setting(folder):
    with pytest.raises(ModelError, match="MEMORANDA_EMBEDDER_FILE"):
        load_embedder(Model(str(folder)))
    with pytest.raises(ModelError, match=r"MEMORANDA_EMBEDDER.*not a usable"):
        load_embedder(Model(str(folder), "tokenizer.json"))


def test_a_cached_model_loads_without_the_hub_or_a_socket(embedder):
    script = """
import sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and sys.exit(event))
from memoranda_memory.index.embedding import load_embedder
load_embedder()
assert "huggingface_hub" not in sys.modules
"""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MEMORANDA_")}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)


@pytest.fixture
async def remote(endpoint, monkeypatch):
    settings = {"": "words-64", "_URL": endpoint.url, "_API_KEY": "key", "_QUERY_PREFIX": "query: "}
    for suffix, value in settings.items():
        monkeypatch.setenv("MEMORANDA_EMBEDDER" + suffix, value)
    loaded = load_embedder()
    yield loaded
    await loaded.close()


async def test_an_endpoint_gets_the_key_and_its_vectors_come_back_in_order(remote, endpoint):
    texts = [f"note{number}" for number in range(70)]
    assert np.array_equal(await remote.documents(texts), [vector("words-64", text) for text in texts])
    await remote.query("where")
    assert (endpoint.texts[-1], endpoint.keys) == ("query: where", {"Bearer key"})


async def test_another_endpoint_does_not_get_the_key(remote, endpoint):
    earlier = load_embedder(Model("words-8", url=endpoint.url + "/"))
    await earlier.query("where")
    await earlier.close()
    assert endpoint.keys == {None}


async def test_a_text_that_the_endpoint_refuses_does_not_hold_up_the_others(remote):
    vectors = await remote.documents(["fine", "unacceptable", "also fine"])
    assert [np.linalg.norm(one) for one in vectors] == pytest.approx([1, 0, 1])


@pytest.mark.parametrize("status", [400, 401, 503])
async def test_a_failing_endpoint_is_an_error_that_quotes_no_text(remote, endpoint, status):
    endpoint.status = status
    with pytest.raises(EmbedderError, match=f"answered {status}$"):
        await remote.documents(["private"])
