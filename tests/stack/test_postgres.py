"""The embedded Postgres, and rewriting it."""

import os
import threading

import psycopg
import pytest

from memoranda_cli.stack import account
from memoranda_cli.stack.folder import DataFolder
from memoranda_cli.stack.postgres import running_alone
from memoranda_cli.stack.rewrite import rewrite
from tests.support.residue import files_holding, marker


def test_it_wants_its_password_on_both_sockets(postgres):
    for url in (postgres.url("postgres"), postgres.nearest_url("postgres")):
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            psycopg.connect(url, password="wrong")


def test_commits_are_durable(postgres):
    with postgres.connect() as server:
        for setting in ("fsync", "synchronous_commit", "full_page_writes"):
            assert server.execute("select current_setting(%s)", [setting]).fetchone() == ("on",)


def test_a_failed_statement_stays_out_of_its_log(postgres):
    word = marker()
    with postgres.connect() as server, pytest.raises(psycopg.DataError, match=word):
        server.execute("select %s::text::uuid", [word])
    assert word not in postgres.folder.postgres_log.read_text()


@pytest.mark.parametrize("name", ["with space ü", "with,comma", "long" * 30])
def test_any_folder_will_do(name, tmp_path):
    with running_alone(DataFolder(tmp_path / name)) as server, psycopg.connect(server.nearest_url("postgres")) as db:
        assert db.execute("select lower('Ü')").fetchone() == ("ü",)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root needs another account")
def test_root_needs_no_user_namespace(tmp_path, monkeypatch):
    folder = DataFolder(tmp_path / "closed")
    with running_alone(folder) as server:
        server.create_database("kept")
    monkeypatch.setattr(account, "USER_NAMESPACE", account.Account(("false",), 0))
    with running_alone(folder) as server:
        assert server.has_database("kept") and folder.cluster.stat().st_uid == account.NOBODY


def test_a_rewrite_clears_rows_statistics_and_log_even_behind_an_open_snapshot(postgres, postgres_url):
    erased, kept = marker(), marker()
    with psycopg.connect(postgres_url, autocommit=True) as database, psycopg.connect(postgres_url) as reader:
        database.execute("create table emptied (note text); create table mixed (note text primary key)")
        database.execute("insert into emptied values (%(word)s), (%(word)s)", {"word": erased})
        database.execute("insert into mixed values (%s), (%s)", [erased, kept])
        database.execute("analyze emptied, mixed")
        reader.execute("set transaction isolation level repeatable read; select 1")
        database.execute("delete from emptied")
        database.execute("delete from mixed where note = %s", [erased])
        database.execute("checkpoint")
        assert files_holding(postgres.folder.path, erased)

        release = threading.Timer(0.5, reader.rollback)
        release.start()
        assert rewrite(postgres_url, lambda done, total: None)
        release.join()
    assert files_holding(postgres.folder.path, kept)
    assert files_holding(postgres.folder.path, erased) == []
