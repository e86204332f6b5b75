import pytest

from tests.index.endpoint import serving


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def endpoint():
    async with serving() as served:
        yield served
