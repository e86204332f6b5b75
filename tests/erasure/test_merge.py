import asyncio
from datetime import timedelta
from uuid import uuid4

import psycopg
import pytest

from memoranda.v1.ledger_pb2 import ErasurePlan, ErasureTarget, LedgerEntry, ReadLedgerRequest
from memoranda_common.migrations import migrate
from memoranda_common.postgres import Database
from memoranda_erasure.ledger import Ledger
from memoranda_erasure.merge import ForeignLedger, merge_ledger


def on_ledger(url, work):
    async def run():
        db = Database(url, "memoranda_erasure")
        async with db.running():
            ledger = Ledger(db)
            await ledger.identify()
            return await work(ledger)

    return asyncio.run(run())


def append(url):
    target = ErasureTarget(memory_id=str(uuid4()), workspace_id=str(uuid4()), audience=str(uuid4()))
    plan = ErasurePlan(entry=LedgerEntry(kind="memory", tenant_id=str(uuid4()), targets=[target]))
    return on_ledger(url, lambda ledger: ledger.append(plan, timedelta(0)))[0]


def read(url, after=None):
    return on_ledger(url, lambda ledger: ledger.read(None, ReadLedgerRequest(after=after)))


@pytest.fixture
def ledgers(new_database):
    urls = new_database(), new_database()
    for url in urls:
        migrate(url, "memoranda_erasure")
    return urls


def test_forked_ledgers_merge_and_both_readers_get_all_that_they_lack(ledgers):
    live, backup = ledgers
    with psycopg.connect(backup) as database:
        database.execute("update erasure.ledger set id = %s", [read(live).ledger.id])
        database.execute("insert into erasure.holds (tenant_id, workspace_id) values (%s, %s)", [uuid4(), uuid4()])
    shared = append(backup)
    with psycopg.connect(backup) as database:
        database.execute("insert into erasure.tombstones values (%s, %s, %s, %s)", [shared.id, *[uuid4()] * 3])
    assert merge_ledger(live, backup) == 1
    only_live, only_backup = append(live), append(backup)
    live_reader, backup_reader = read(live).position, read(backup).position

    assert [merge_ledger(live, backup) for _ in range(2)] == [1, 0]
    assert list(read(live, live_reader).entries) == [only_backup]
    assert list(read(live, backup_reader).entries) == [shared, only_live, only_backup]
    with psycopg.connect(live) as database:
        assert [database.execute(f"table erasure.{table}").rowcount for table in ("holds", "tombstones")] == [1, 1]


def test_another_installations_ledger_is_refused(ledgers):
    live, backup = ledgers
    append(backup)
    with pytest.raises(ForeignLedger):
        merge_ledger(live, backup)
    assert not read(live).entries
