"""`memoranda backup`, `restore`, `reindex` and `compact`."""

import shutil
import stat
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from click.testing import CliRunner

from memoranda_cli.main import main
from memoranda_cli.stack.folder import DataFolder
from tests.support.caller import Caller
from tests.support.residue import files_holding, marker, tables_holding
from tests.support.stack import temporary_stack


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A stopped stack with two backups. Between them, a memory was erased, a key revoked and a memory added."""
    backups = tmp_path_factory.mktemp("backups")
    with temporary_stack() as stack:
        ana, word = stack.new_workspace().within(userId="ana"), marker()
        kept, erased = ana.add("The ferry leaves at noon"), ana.add(f"The safe opens with {word}")
        key = stack.admin.post("/v1/keys", name="lost", capabilities=["read"])
        stack.run("backup", backups / "earlier")
        ana.erase(erased)
        stack.admin.delete(f"/v1/keys/{key['id']}")
        added = ana.add("The kiosk closes on Mondays")
        stack.stop()
        stack.run("backup", backups / "later")
        yield SimpleNamespace(
            stack=stack, ana=ana, word=word, kept=kept, erased=erased, added=added, revoked=key["key"], backups=backups
        )


@pytest.fixture
def copy(history, own_stack):
    """That stack, stopped, in a folder that the test may change."""
    stack = own_stack(start=False)
    shutil.copytree(history.stack.data_dir, stack.data_dir)
    return stack


def test_a_backup_is_private_and_kept_out_of_the_folder(history):
    assert stat.S_IMODE((history.backups / "earlier").stat().st_mode) == 0o600
    assert "outside the data folder" in history.stack.run("backup", history.stack.data_dir / "backup", status=1)


def test_later_erasures_outlast_a_restore_and_compact_removes_their_bytes(history, copy):
    copy.run("restore", history.backups / "earlier")
    assert files_holding(copy.data_dir, history.word)
    ana = Caller(copy.start().http, history.ana.key, history.ana.scope)
    assert ana.listed() == ana.search("ferry") == [history.kept] and ana.search("kiosk") == []
    Caller(copy.http, history.revoked, ana.scope).get("/v1/memory", 401)
    assert "already running" in copy.run("restore", history.backups / "earlier", status=1)

    assert "Indexed " in reindex(copy, DataFolder(copy.data_dir).installation().internal_secret)
    copy.run("compact")
    assert ana.search("ferry") == [history.kept]
    copy.stop()
    assert files_holding(copy.data_dir, history.word) == []


def test_an_empty_folder_takes_the_keys_and_its_ledger_catches_up(history, own_stack):
    stack = own_stack(start=False)
    assert "no ledger" in stack.run("restore", history.backups / "earlier")
    stack.run("restore", history.backups / "later")
    stack.run("restore", history.backups / "earlier")
    stack.start()
    for name in ("apiKey", "operatorKey", "workspaceId"):
        assert stack.credentials[name] == history.stack.credentials[name]
    assert stack.admin.within(**history.ana.scope).listed() == [history.kept]
    assert stack.tables_holding(history.word) == []


def test_an_outside_ledger_is_filled_once_and_merged_after(history, own_stack, postgres_url):
    stack = own_stack(start=False, MEMORANDA_LEDGER_URL=postgres_url)
    assert "no ledger" in stack.run("restore", history.backups / "later")
    assert "repeats every later erasure" in stack.run("restore", history.backups / "earlier")
    assert tables_holding(postgres_url, history.erased)


def test_a_failed_restore_loses_nothing(history, copy, stack, tmp_path):
    stack.run("backup", tmp_path / "foreign")
    (tmp_path / "cut").write_bytes((history.backups / "earlier").read_bytes()[:-100])
    with ZipFile(history.backups / "earlier") as whole, ZipFile(tmp_path / "half a dump", "w") as broken:
        for member in whole.namelist():
            content = whole.read(member)
            broken.writestr(member, content[: len(content) // 2] if member == "main.dump" else content)

    assert "another installation" in copy.run("restore", tmp_path / "foreign", status=1)
    assert "not a whole Memoranda backup" in copy.run("restore", tmp_path / "cut", status=1)
    assert "pg_restore: error" in copy.run("restore", tmp_path / "half a dump", status=1)
    assert copy.start().admin.within(**history.ana.scope).listed() == [history.kept, history.added]


def reindex(stack, secret):
    """As in a deployment, from the service variables."""
    variables = {"MEMORANDA_MEMORY_ADDRESS": stack.credentials["grpc"]["memory"], "MEMORANDA_INTERNAL_SECRET": secret}
    return CliRunner().invoke(main, ["reindex"], env=variables).output


def test_reindex_needs_the_internal_secret(stack):
    assert "UNAUTHENTICATED" in reindex(stack, stack.admin.key)
