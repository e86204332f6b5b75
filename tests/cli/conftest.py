import json
import os

import pytest
from click.testing import CliRunner

from memoranda_cli.main import main


class Shell:
    """Runs `memoranda` in this process, and checks its exit status."""

    def __init__(self, **variables):
        self.variables = {name: None for name in os.environ if name.startswith("MEMORANDA_")} | variables

    def __call__(self, *arguments, status=0, stdin=None, **variables):
        ended = CliRunner().invoke(
            main, list(map(str, arguments)), stdin, self.variables | variables, catch_exceptions=False, color=True
        )
        assert ended.exit_code == status, ended.output
        return ended

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture
def shell():
    return Shell


@pytest.fixture
def cli(stack, admin):
    """The command line, as the admin of a new workspace."""
    return Shell(
        MEMORANDA_URL=stack.url, MEMORANDA_API_KEY=admin.key, MEMORANDA_WORKSPACE_ID=admin.scope["workspaceId"]
    )


@pytest.fixture
def saved(tmp_path):
    """Writes text, bytes, or else JSON, and returns the file."""

    def save(name, content):
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=2)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save
