"""The bus on NATS JetStream."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import timedelta
from typing import Annotated

import msgspec
import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext, api
from nats.js.errors import APIError, NotFoundError

from memoranda.v1.feed_pb2 import Change, ChangeAction
from memoranda_common.enums import label
from memoranda_common.errors import ApiError
from memoranda_feed.relay.bus import Event, Handler, Position

STREAM = "MEMORANDA_CHANGES"
SUBJECTS = "memoranda.changes"
TENANT_LEVEL = "tenant"  # stands in a subject for the workspace that a tenant-level row lacks
CONSUMER = "memoranda-webhooks"
FETCH = 500
WAIT_SECONDS = 5


class NatsSettings(msgspec.Struct, frozen=True):
    nats_url: str = ""  # several, separated by commas
    nats_replicas: Annotated[int, msgspec.Meta(ge=1, le=5)] = 1
    nats_retention_hours: Annotated[int, msgspec.Meta(ge=1, le=87_600)] = 24


class JetStreamBus:
    def __init__(self, settings: NatsSettings) -> None:
        self.retention = timedelta(hours=settings.nats_retention_hours)
        self._settings = settings
        self._client = Client()
        self._connecting = asyncio.Lock()
        self._publisher = self._client.jetstream()
        self._subscription: JetStreamContext.PullSubscription | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            if self._client.is_connected:
                with suppress(OSError):
                    await self._client.close()

    async def open(self) -> Position:
        """Only this creates the stream, and one that exists keeps the settings that its operator gave it."""
        with _outages():
            jetstream = await self._connected()
            try:
                stream = await jetstream.stream_info(STREAM)
            except NotFoundError:
                await jetstream.add_stream(
                    name=STREAM,
                    subjects=[f"{SUBJECTS}.>"],
                    max_age=self.retention.total_seconds(),
                    num_replicas=self._settings.nats_replicas,
                )
                stream = await jetstream.stream_info(STREAM)
        self._publisher = jetstream
        return Position(str(stream.created), stream.state.last_seq)

    async def publish(self, event: Event) -> int:
        change = event.change
        workspace, action = change.workspace_id or TENANT_LEVEL, label(ChangeAction, change.action)
        headers = {"Nats-Msg-Id": change.id} | ({"traceparent": event.traceparent} if event.traceparent else {})
        with _outages():
            subject = f"{SUBJECTS}.{event.tenant_id}.{workspace}.{action}"
            return (await self._publisher.publish(subject, change.SerializeToString(), headers=headers)).seq

    async def consume(self, handle: Handler) -> None:
        with _outages():
            messages = await self._fetch()
        if messages:
            await handle([_event_of(message) for message in messages])
            with _outages():
                await messages[-1].ack()

    async def _fetch(self) -> list[Msg]:
        jetstream = await self._connected()
        if self._subscription is None:
            # One acknowledgement covers a batch. It may cover another replica's too, which is harmless: see `bus`.
            config = api.ConsumerConfig(durable_name=CONSUMER, ack_policy=api.AckPolicy.ALL, ack_wait=WAIT_SECONDS)
            await jetstream.add_consumer(STREAM, config)
            self._subscription = await jetstream.pull_subscribe_bind(CONSUMER, STREAM)
        subscription, messages = self._subscription, []
        try:
            with suppress(TimeoutError):
                messages = await _pull(subscription)
        finally:
            if not messages:  # silence may mean that the consumer is gone, so the next call makes sure of it
                self._subscription = None
                with suppress(nats.errors.Error):
                    await subscription.unsubscribe()
        return messages

    async def _connected(self) -> JetStreamContext:
        """The client never reconnects by itself: it would publish on a server that may have lost earlier events."""
        async with self._connecting:
            if not self._client.is_connected:
                self._client, self._subscription = Client(), None
                await self._client.connect(
                    [url.strip() for url in self._settings.nats_url.split(",")],
                    name="memoranda-feed",
                    allow_reconnect=False,
                    ping_interval=5,
                    error_cb=_leave_to_caller,
                )
        return self._client.jetstream(timeout=WAIT_SECONDS)


async def _pull(subscription: JetStreamContext.PullSubscription) -> list[Msg]:
    """Asks only for what is there, because the client waits for a batch to fill."""
    messages = await subscription.fetch(1, WAIT_SECONDS)
    if waiting := messages[0].metadata.num_pending:
        with suppress(TimeoutError):
            messages += await subscription.fetch(min(waiting, FETCH), 0.1)
    return messages


def _event_of(message: Msg) -> Event:
    tenant_id = message.subject.split(".")[2]
    return Event(tenant_id, Change.FromString(message.data), (message.headers or {}).get("traceparent"))


async def _leave_to_caller(error: Exception) -> None:
    """The call that meets a failure reports it, once."""


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except APIError as error:
        raise ApiError("unavailable", f"NATS refused: {error.description or 'JetStream is not enabled'}") from error
    except (nats.errors.Error, OSError) as error:
        raise ApiError("unavailable", f"NATS did not answer ({type(error).__name__})") from error
