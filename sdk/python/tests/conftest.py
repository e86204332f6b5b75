"""These tests run against the installed package and the stack that MEMORANDA_URL and MEMORANDA_API_KEY name."""

import pytest

from memoranda_sdk import Memoranda


@pytest.fixture
def workspace_id():
    with Memoranda() as client:
        return client.create_workspace("sdk tests").id


@pytest.fixture
def admin(workspace_id):
    with Memoranda(workspace_id=workspace_id) as client:
        yield client


@pytest.fixture
def ana(admin, workspace_id):
    key = admin.create_key("app", ["read", "write", "delete", "share"], workspace_id=workspace_id).key
    with Memoranda(api_key=key, user_id="ana") as client:
        yield client
