"""The feed service, put together."""

from functools import partial

from memoranda_common import settings
from memoranda_common.access.authenticator import Authenticator
from memoranda_common.postgres import Database
from memoranda_common.rpc import server
from memoranda_common.rpc.idempotency import Idempotency
from memoranda_common.rpc.service import Service
from memoranda_common.telemetry import metrics
from memoranda_feed.changes.listing import Listing
from memoranda_feed.changes.watching import Watching
from memoranda_feed.relay.embedded import EmbeddedBus
from memoranda_feed.relay.jetstream import JetStreamBus, NatsSettings
from memoranda_feed.relay.relay import Relay, relay_lag
from memoranda_feed.session import Session
from memoranda_feed.webhooks.dispatch import Dispatcher, pending_deliveries
from memoranda_feed.webhooks.queueing import Queueing
from memoranda_feed.webhooks.registry import Registry
from memoranda_feed.webhooks.sender import Sender, WebhookSettings
from memoranda_feed.webhooks.upkeep import Upkeep


def build() -> Service:
    url = settings.load(settings.MainDatabase).database_url
    db = Database(url, "memoranda_feed")
    nats = settings.load(NatsSettings)
    bus = JetStreamBus(nats) if nats.nats_url else EmbeddedBus()
    listing = Listing(db)
    watching = Watching(url, listing)
    sender = Sender(settings.load(WebhookSettings))
    registry = Registry(db, sender)
    for_dispatch, for_queueing, for_upkeep = Session(url), Session(url), Session(url)
    dispatcher = Dispatcher(for_dispatch, sender)
    queueing = Queueing(for_queueing, bus, dispatcher.worker.wake)
    return Service(
        use_cases={
            "ListChanges": listing.list_changes,
            "ListTenantChanges": listing.list_tenant_changes,
            "WatchChanges": watching.watch_changes,
            "CreateWebhook": registry.create,
            "ListWebhooks": registry.list_webhooks,
            "DeleteWebhook": registry.delete,
            "RotateWebhookSecret": registry.rotate_secret,
            "ListDeliveries": registry.list_deliveries,
        },
        authenticator=Authenticator.through_memory_service(),
        idempotency=Idempotency(db, {}),
        resources=[
            db.running,
            for_dispatch.closing,
            for_queueing.closing,
            for_upkeep.closing,
            bus.running,
            sender.running,
            dispatcher.running,
        ],
        workers=[
            Relay(url, bus).worker,
            watching.worker,
            queueing.consumer,
            queueing.sweeper,
            dispatcher.worker,
            *Upkeep(for_upkeep).workers,
            *metrics.gauge("memoranda.relay.lag", "Age of the oldest unpublished change", partial(relay_lag, db), "s"),
            *metrics.gauge("memoranda.webhooks.pending", "Deliveries still to make", partial(pending_deliveries, db)),
        ],
        checks=[db.check],  # not the bus: without it the feed is still read, and webhooks are still sent
    )


def main() -> None:
    server.run("feed", build)
