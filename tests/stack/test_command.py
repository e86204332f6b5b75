"""The `memoranda` command, where no stack needs to run."""

import socket
import subprocess
import sys
import threading

import click
import pytest
from click.testing import CliRunner

from memoranda_cli.main import COMMANDS, main


def test_help_lists_every_command_and_imports_none():
    script = "import sys; from memoranda_cli.main import main; main(['-h'], standalone_mode=False); print(*sys.modules)"
    *help_lines, modules = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert set(COMMANDS) <= {line.split()[0] for line in help_lines if line}
    assert not {"grpc", "psycopg", "rich", "memoranda_cli.stack"} & set(modules.split())


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_loads(name):
    assert main.get_command(click.Context(main), name).name == name


@pytest.mark.parametrize(("typed", "offered"), [("mig", "migrate"), ("serve ga", "gateway"), ("up --po", "--port")])
def test_shell_completion(typed, offered):
    words = {"COMP_WORDS": f"memoranda {typed}", "COMP_CWORD": str(len(typed.split()))}
    result = CliRunner().invoke(main, env=words | {"_MEMORANDA_COMPLETE": "bash_complete"}, prog_name="memoranda")
    assert result.output == f"plain,{offered}\n"


def test_a_port_in_use_is_named(own_stack):
    stack = own_stack(start=False)
    with socket.create_server(("127.0.0.1", stack.port)):
        assert f"Port {stack.port} is already in use" in stack.run("up", "--port", stack.port, status=1)


def test_a_folder_with_someone_elses_index_is_left_alone(own_stack):
    stack = own_stack(start=False)
    (stack.data_dir / "index").mkdir(parents=True)
    assert "name an empty folder" in stack.run("up", "--port", stack.port, status=1)


@pytest.mark.parametrize("verb", ["reindex", "compact"])
def test_maintenance_needs_a_live_stack(verb, tmp_path):
    result = CliRunner().invoke(main, [verb, "--data-dir", str(tmp_path)])
    assert result.exit_code == 1 and "No stack is running" in result.output


def test_migrate_can_be_repeated(new_database):
    variables = {"MEMORANDA_DATABASE_URL": new_database(), "MEMORANDA_LEDGER_URL": new_database()}
    assert [CliRunner().invoke(main, ["migrate"], env=variables).exit_code for _ in range(2)] == [0, 0]


def test_migrate_can_wait_for_its_database(postgres):
    url = postgres.url("late")
    threading.Timer(0.3, postgres.create_database, ["late"]).start()
    assert (
        CliRunner().invoke(main, ["migrate", "--database-url", url, "--ledger-url", url, "--wait", "60"]).exit_code == 0
    )


def test_migrate_names_a_database_that_it_cannot_use(postgres):
    url = postgres.url("absent")
    result = CliRunner().invoke(main, ["migrate", "--database-url", url, "--ledger-url", url])
    assert result.exit_code == 1 and '"absent" does not exist' in result.output
    assert postgres.password not in result.output
