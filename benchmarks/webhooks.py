"""Webhook latency and throughput on a real nats-server, and the cost of a page: `python -m benchmarks.webhooks`."""

import time
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import click

from tests.support.caller import Caller
from tests.support.receiver import Receiver, receiving
from tests.support.servers import NatsServer
from tests.support.stack import Stack, temporary_stack
from tests.support.waiting import eventually

IDLE_SECONDS = 10
_COPY_ROW = """
select feed.append(tenant_id, id, jsonb_agg(first || jsonb_build_object('memory_id', gen_random_uuid())))
from feed.feeds f, generate_series(1, %s),
     lateral (select to_jsonb(c) as first from feed.changes c where feed_id = f.id order by seq limit 1) c
where id = %s group by id"""


def with_webhook(stack: Stack, receiver: Receiver) -> Caller:
    admin = stack.new_workspace()
    admin.post("/v1/webhooks", url=receiver.url)
    return admin


def repeat_first_change(stack: Stack, caller: Caller, count: int, per_commit: int) -> None:
    """Appends as the memory service does, so that the speed of embedding sets no limit."""
    with stack.database() as sql:
        for _ in range(count // per_commit):
            sql.execute(_COPY_ROW, (per_commit, caller.scope["workspaceId"]))


def latency(stack: Stack, writes: int, pause: float) -> None:
    """A row's seq is the time of its transaction's last statement, so the commit itself is counted too."""
    with receiving() as receiver:
        admin = with_webhook(stack, receiver)
        for number in range(writes):
            admin.add(f"Note number {number}")
            time.sleep(pause)
        eventually(lambda: len(receiver.received) >= writes)
    delays = [1000 * sent.at - int(sent.row["seq"]) / 1000 for sent in receiver.received]
    summary = f"median {median(delays):.1f} ms, p95 {quantiles(delays, n=20)[-1]:.1f} ms"
    print(f"commit to webhook, {writes} REST writes {1000 * pause:.0f} ms apart: {summary}")


def throughput(stack: Stack, changes: int) -> None:
    with receiving() as receiver:
        admin = with_webhook(stack, receiver)
        admin.add("The first note")
        eventually(lambda: receiver.received)
        started = time.time()
        repeat_first_change(stack, admin, changes, per_commit=10)
        eventually(lambda: len(receiver.received) > changes and len(receiver.ids) > changes, 600)
    await_relay(stack)  # webhooks can overtake a lagging relay, which must not flatter the figure
    print(f"changes published and delivered to one webhook: {changes / (time.time() - started):.0f} a second")


def await_relay(stack: Stack) -> None:
    with stack.database() as sql:
        eventually(lambda: sql.execute("select from feed.outbox limit 1").rowcount == 0, 3600)


def idle_cost(stack: Stack) -> None:
    process = stack.process("feed")
    print(f"idle feed service: {process.cpu_percent(IDLE_SECONDS):.1f}% of a core")


def page_cost(stack: Stack, rows: int) -> None:
    """Each filter's few matches lie at the far end of a feed of other rows, which is its worst case."""
    admin = stack.new_workspace()
    admin.within(userId="ben").add("The first note")
    repeat_first_change(stack, admin, rows, per_commit=1000)
    ana = admin.within(userId="ana")
    memory = ana.add("The last note")
    ana.put(f"/v1/memory/{memory}", content="The last note, changed")
    await_relay(stack)
    filters = {
        "no filter": {},
        "action": {"action": "update"},
        "memoryId": {"memoryId": memory},
        "since": {"since": ana.changes()[0]["createdAt"]},
        "userId": {"userId": "ana"},
        "userId with many rows": {"userId": "ben"},
    }
    costs = []
    for name, fields in filters.items():
        times = [admin.request("GET", "/v1/memory/changesets", **fields).raise_for_status().elapsed for _ in range(50)]
        costs.append(f"{name} {1000 * median(took.total_seconds() for took in times):.1f}")
    print(f"median ms for a page of a feed of {rows} rows: {', '.join(costs)}")


@click.command()
@click.option("--writes", default=300, show_default=True, help="REST writes for each latency figure.")
@click.option("--changes", default=10_000, show_default=True, help="Changes for the throughput figure.")
@click.option("--rows", default=100_000, show_default=True, help="Length of the long feed.")
def main(writes: int, changes: int, rows: int) -> None:
    with TemporaryDirectory(prefix="memoranda-nats-") as store:
        nats = NatsServer(Path(store)).start()
        try:
            with temporary_stack(MEMORANDA_NATS_URL=nats.url, MEMORANDA_WEBHOOK_ALLOW_NETWORKS="127.0.0.1/32") as stack:
                latency(stack, writes, pause=0.1)
                latency(stack, writes, pause=0)
                throughput(stack, changes)
                idle_cost(stack)
                page_cost(stack, 1000)
                page_cost(stack, rows)
        finally:
            nats.stop()


if __name__ == "__main__":
    main()
