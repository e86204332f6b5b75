"""From the outbox to an endpoint, with the service's own parts on a bare database."""

import asyncio
from contextlib import AsyncExitStack
from uuid import uuid4

import pytest
from aiohttp import web
from standardwebhooks import Webhook

from memoranda.v1 import feed_pb2 as pb
from memoranda_common.errors import ApiError
from memoranda_common.workers import working
from memoranda_feed.relay.bus import Event
from memoranda_feed.relay.embedded import EmbeddedBus
from memoranda_feed.relay.relay import Relay
from memoranda_feed.session import Session
from memoranda_feed.webhooks import dispatch, retries, upkeep
from memoranda_feed.webhooks.dispatch import Dispatcher, pending_deliveries
from memoranda_feed.webhooks.queueing import Queueing
from memoranda_feed.webhooks.registry import Registry
from memoranda_feed.webhooks.sender import Sender, WebhookSettings
from tests.feed.parts import until
from tests.support.receiver import never

pytestmark = pytest.mark.anyio


class Service:
    """Starts replicas of the background work. None sweeps unless asked to, so events must come by the bus."""

    def __init__(self, db, feed, running):
        self.db, self.feed, self.running = db, feed, running

    async def start(self, bus=None, relay=True, sweep=False, timeout=300):
        bus, session = bus or EmbeddedBus(), Session(self.db.url)
        sender = Sender(WebhookSettings("127.0.0.1/32", timeout))
        dispatcher = Dispatcher(session, sender)
        queueing = Queueing(session, bus, dispatcher.worker.wake)
        dispatcher.worker.seconds = queueing.sweeper.seconds = 0.05
        workers = [dispatcher.worker, queueing.sweeper if sweep else queueing.consumer]
        workers += [Relay(self.db.url, bus).worker] if relay else []
        for resource in (session.closing(), sender.running(), dispatcher.running(), working(workers)):
            await self.running.enter_async_context(resource)
        self.registry, self.upkeep = Registry(self.db, sender), upkeep.Upkeep(session)

    async def hook(self, receiver, **fields):
        return await self.registry.create(self.feed.caller(), pb.CreateWebhookRequest(url=receiver.url, **fields))

    async def log(self, hook):
        request = pb.ListDeliveriesRequest(id=hook.id, limit=500)
        return (await self.registry.list_deliveries(self.feed.caller(), request)).deliveries

    async def settled(self, count):
        query = "select from feed.deliveries where status <> 'pending'"
        await until(lambda: self.feed.sql.execute(query).rowcount == count)


@pytest.fixture
async def service(db, feed, monkeypatch):
    monkeypatch.setattr(dispatch, "DRAIN_SECONDS", 0.01)
    async with AsyncExitStack() as running:
        yield Service(db, feed, running)


async def test_replicas_deliver_each_later_change_once(bus, service, feed, receiver):
    await service.start(bus)
    await service.start(bus)
    feed.add(3)
    hook = await service.hook(receiver)
    feed.add(300)
    await service.settled(300)
    verified = [Webhook(hook.secret).verify(sent.body, sent.headers) for sent in receiver.received]
    assert sorted(event["data"]["id"] for event in verified) == sorted(feed.ids[3:])


async def test_an_event_makes_up_for_lost_ones_and_one_from_before_a_restore_skips_nothing(service, feed, receiver):
    bus = EmbeddedBus()
    await service.start(bus, relay=False)
    await service.hook(receiver)
    for count in (3, 1100):
        feed.add(count)
        unknown = pb.Change(seq=str(2**62), id=str(uuid4()), workspace_id=str(feed.workspace))
        await bus.publish(Event(str(feed.tenant), unknown))
        await service.settled(len(feed.ids))
    assert receiver.ids == set(feed.ids)


async def test_the_sweep_delivers_what_the_bus_never_brings(service, feed, receiver, sql):
    await service.start(sweep=True)
    await service.hook(receiver)
    feed.add(2)
    sql.execute("update feed.changes set seq = seq - 60e6")
    await service.settled(2)
    assert receiver.ids == set(feed.ids)


async def test_a_delivery_is_retried_until_the_schedule_ends(service, feed, new_receiver, monkeypatch):
    monkeypatch.setattr(retries, "DELAYS", (0.01, 0.01))
    await service.start()
    mending, broken, elsewhere = new_receiver(), new_receiver(), new_receiver()
    mending.script = [web.Response(status=503), web.Response(status=404)]
    broken.script = [web.Response(status=307, headers={"Location": elsewhere.url}) for _ in range(3)]
    hooks = [await service.hook(mending), await service.hook(broken)]
    feed.add()
    await service.settled(2)
    logs = [(await service.log(hook))[0] for hook in hooks]
    assert [(log.id, log.status, log.attempts, log.last_status_code, log.last_error) for log in logs] == [
        (feed.ids[0], "delivered", 3, 204, ""),
        (feed.ids[0], "failed", 3, 307, "the endpoint answered 307"),
    ]
    assert mending.ids == set(feed.ids) and elsewhere.received == []


async def test_410_disables_the_webhook_and_ends_its_retries(service, feed, new_receiver, db):
    await service.start()
    gone, witness = new_receiver(), new_receiver()
    gone.script = [web.Response(status=500), web.Response(status=410)]
    hook = await service.hook(gone)
    feed.add(2)
    await service.settled(2)
    await service.hook(witness)
    feed.add()
    await service.settled(3)
    listed = await service.registry.list_webhooks(feed.caller(), pb.ListWebhooksRequest())
    assert [webhook.disabled for webhook in listed.webhooks] == [True, False]
    assert [delivery.status for delivery in await service.log(hook)] == ["failed", "failed"]
    assert len(gone.received) == 2 and await pending_deliveries(db) == 0


async def test_a_stalled_endpoint_holds_up_only_itself(service, feed, new_receiver):
    await service.start()
    stalled, healthy = new_receiver(), new_receiver()
    stalled.otherwise = never
    await service.hook(stalled)
    await service.hook(healthy)
    feed.add(200)
    await service.settled(200)
    assert healthy.ids == set(feed.ids)
    await until(lambda: len(stalled.received) >= dispatch.PER_WEBHOOK)
    assert len(stalled.received) == dispatch.PER_WEBHOOK


async def test_an_overloaded_endpoint_gets_one_request_at_a_time(service, feed, receiver, sql, monkeypatch):
    monkeypatch.setattr(dispatch, "OVERLOAD_SECONDS", 300)
    await service.start()
    receiver.script, receiver.otherwise = [web.Response(status=429, headers={"Retry-After": "600"})], never
    hook = await service.hook(receiver)
    feed.add()
    await until(lambda: sql.execute("select from feed.deliveries where last_status_code = 429").rowcount)
    feed.add(10)
    await until(lambda: len(receiver.received) > 1)
    await asyncio.sleep(0.2)
    assert len(receiver.received) == 2
    first = (await service.log(hook))[0]
    assert first.next_attempt_at.seconds - first.last_attempt_at.seconds >= 600


async def test_an_endpoint_that_never_answers_times_out(service, feed, receiver, sql):
    await service.start(timeout=0.1)
    receiver.otherwise = never
    hook = await service.hook(receiver)
    feed.add()
    await until(lambda: sql.execute("select from feed.deliveries where last_error is not null").rowcount)
    (delivery,) = await service.log(hook)
    assert (delivery.status, delivery.last_error) == ("pending", "the endpoint did not answer in time")


async def test_the_log_is_trimmed_but_keeps_what_is_pending(service, feed, receiver, sql):
    await service.start()
    hook = await service.hook(receiver)
    sql.execute(
        """insert into feed.deliveries (webhook_id, seq, status, next_attempt_at)
           select %s, n, case n when 1 then 'pending' else 'delivered' end, null from generate_series(1, %s) n""",
        (hook.id, upkeep.LOG_LENGTH + 9),
    )
    feed.add()
    await until(lambda: receiver.received)
    await service.upkeep.trim_logs()
    kept = [seq for (seq,) in sql.execute("select seq from feed.deliveries order by seq")]
    assert kept[:2] == [1, 11] and len(kept) == upkeep.LOG_LENGTH + 1


async def test_an_erased_workspaces_webhooks_are_told_and_then_removed(service, feed, new_receiver, sql):
    await service.start()
    mirror, uninterested = new_receiver(), new_receiver()
    await service.hook(mirror)
    await service.hook(uninterested, actions=[pb.CHANGE_ACTION_SHARE])
    feed.add()
    await service.settled(1)
    sql.execute("select feed.forget(%s, %s)", (feed.tenant, feed.workspace))
    await service.upkeep.remove_secrets()
    await service.settled(1)
    await service.upkeep.remove_secrets()
    assert (mirror.received[1].row["reason"], uninterested.received) == ("workspace_deleted", [])
    assert sql.execute("select from feed.webhooks").rowcount == 0
    with pytest.raises(ApiError, match="no such workspace"):
        await service.hook(mirror)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
async def test_the_guard_refuses_loopback_at_creation_and_on_connecting(receiver, host):
    sender, url = Sender(WebhookSettings()), f"http://{host}:{receiver.port}/"
    async with sender.running():
        with pytest.raises(ApiError, match="MEMORANDA_WEBHOOK_ALLOW_NETWORKS"):
            await sender.check_url(url)
        answer = await sender.send(url, pb.Change(id="1"), [b"secret"])
    assert "MEMORANDA_WEBHOOK_ALLOW_NETWORKS" in answer.error and receiver.received == []


async def test_a_proxy_in_the_environment_is_not_used(new_receiver, monkeypatch):
    proxy, endpoint = new_receiver(), new_receiver()
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    sender = Sender(WebhookSettings("127.0.0.1/32"))
    async with sender.running():
        assert (await sender.send(endpoint.url, pb.Change(id="1"), [b"secret"])).status == 204
    assert (len(proxy.received), len(endpoint.received)) == (0, 1)
