import pytest

from memoranda_common.migrations import migrate
from memoranda_common.postgres import Database
from memoranda_memory.index import search_index, upkeep
from memoranda_memory.index.stores.edge import EdgeStore
from memoranda_memory.index.stores.server import ServerStore
from tests.index.endpoint import serving
from tests.index.installation import Installation
from tests.index.local_qdrant import LocalQdrant


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def endpoint():
    async with serving() as served:
        yield served


@pytest.fixture
def qdrant(monkeypatch):
    """The index of a test that asks for this is kept in a server, not in a folder."""
    server = LocalQdrant().start()
    for name, value in server.settings.items():
        monkeypatch.setenv(name, value)
    yield server
    server.stop()


@pytest.fixture(params=["embedded", "server"])
def either_store(request):
    if request.param == "server":
        request.getfixturevalue("qdrant")


@pytest.fixture
async def site(postgres_url, endpoint, tmp_path, monkeypatch):
    """An installation with a quick sweeper, whose embedder is `endpoint`."""
    monkeypatch.setenv("MEMORANDA_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("MEMORANDA_EMBEDDER", "first-32")
    monkeypatch.setenv("MEMORANDA_EMBEDDER_URL", endpoint.url)
    for constant, value in {"RESTING_SECONDS": 0.1, "HURRIED_SECONDS": 0.02, "CHECKED_PER_STEP": 7}.items():
        monkeypatch.setattr(upkeep, constant, value)
    for patience in ("SEARCH_WAITS_SECONDS", "START_WAITS_SECONDS"):
        monkeypatch.setattr(search_index, patience, 30)
    for store in (EdgeStore, ServerStore):
        monkeypatch.setattr(store, "grace", 0.1)
    migrate(postgres_url, "memoranda_memory")
    db = Database(postgres_url, "memoranda_memory")
    async with db.running():
        yield Installation(db)
