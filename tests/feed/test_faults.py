"""Nothing is lost while NATS and the feed service die under load."""

import asyncio
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.feed.parts import stored_ids
from tests.support.waiting import eventually

CLIENTS, BATCHES, BATCH_SIZE = 8, 50, 5
TOTAL = CLIENTS * BATCHES * BATCH_SIZE


def follow(caller, rows, stop):
    cursor = {}
    while not stop.wait(0.05):
        reply = caller.request("GET", "/v1/memory/changesets", limit=500, **cursor)
        if reply.status_code != 503 and reply.raise_for_status().json()["rows"]:
            rows += reply.json()["rows"]
            cursor = {"cursor": reply.json()["nextCursor"]}


def test_every_change_reaches_the_reader_the_stream_and_the_webhook(nats_server, receiver, own_stack):
    stack = own_stack(
        MEMORANDA_NATS_URL=nats_server.url,
        MEMORANDA_WEBHOOK_ALLOW_NETWORKS="127.0.0.1/32",
        MEMORANDA_WEBHOOK_TIMEOUT_SECONDS="5",
    )
    admin = stack.new_workspace()
    admin.post("/v1/webhooks", url=receiver.url)
    written, rows, stop, allowed = [], [], threading.Event(), threading.Semaphore(0)

    def write(client):
        user = admin.within(userId=f"client-{client}")
        for batch in range(BATCHES):
            assert allowed.acquire(timeout=120)
            written.extend(user.add_batch({"content": f"note {batch}.{n}"} for n in range(BATCH_SIZE)))

    def kill_nats():
        nats_server.process.kill()
        nats_server.process.wait()

    def wipe_nats():
        kill_nats()
        shutil.rmtree(nats_server.store)
        nats_server.start()

    def once_delivering(fault):
        """So that the fault meets deliveries under way, and not a service that is still recovering."""
        eventually(lambda: len(receiver.ids) > delivered, 60)
        fault()

    faults = [
        kill_nats,
        nats_server.start,
        lambda: once_delivering(wipe_nats),
        lambda: once_delivering(lambda: stack.kill("feed")),
        lambda: once_delivering(wipe_nats),
    ]
    share = CLIENTS * BATCHES // len(faults)
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        reader = pool.submit(follow, admin, rows, stop)
        writers = [pool.submit(write, client) for client in range(CLIENTS)]
        try:
            for stage, fault in enumerate(faults):  # each strikes halfway through its share of the writes
                delivered = len(receiver.ids)
                allowed.release(share)
                eventually(lambda halfway=(stage + 0.5) * share * BATCH_SIZE: len(written) >= halfway, 120)
                fault()
            for writer in writers:
                writer.result()
            eventually(lambda: len(rows) >= TOTAL or reader.done(), 60)
        finally:
            stop.set()
            allowed.release(CLIENTS * BATCHES)
        reader.result()

    ids, seqs = [row["id"] for row in rows], [int(row["seq"]) for row in rows]
    assert sorted(row["memoryId"] for row in rows) == sorted(written) and len(written) == TOTAL
    assert seqs == sorted(set(seqs))
    assert asyncio.run(stored_ids(nats_server.url, admin.scope["workspaceId"], TOTAL)) == ids
    eventually(lambda: receiver.ids == set(ids), 60)
