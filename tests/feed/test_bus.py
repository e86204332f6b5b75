"""The contract that both buses keep."""

import asyncio
from uuid import uuid4

import pytest

from memoranda.v1.feed_pb2 import CHANGE_ACTION_CREATE, Change
from memoranda_feed.relay.bus import Event

pytestmark = pytest.mark.anyio


def event(seq, workspace_id="w", traceparent=None):
    change = Change(seq=str(seq), id=str(uuid4()), action=CHANGE_ACTION_CREATE, workspace_id=workspace_id)
    return Event("t", change, traceparent)


async def take(bus, count):
    taken = []

    async def keep(events):
        taken.extend(events)

    async with asyncio.timeout(60):
        while len(taken) < count:
            await bus.consume(keep)
    return taken


async def test_events_come_once_whole_and_in_order(bus):
    await bus.open()
    events = [event(n) for n in range(600)] + [event(600, None), event(601, traceparent=f"00-{'a' * 32}-{'b' * 16}-01")]
    for each in events:
        await bus.publish(each)
    assert await take(bus, len(events)) == events
    await bus.publish(last := event(602))
    assert await take(bus, 1) == [last]


async def test_a_waiting_consumer_gets_the_next_event(bus):
    await bus.open()
    waiting = asyncio.create_task(take(bus, 1))
    await asyncio.sleep(0.05)
    await bus.publish(sent := event(1))
    assert await waiting == [sent]


async def test_the_position_follows_what_was_published(bus):
    before = await bus.open()
    sequences = [await bus.publish(event(n)) for n in range(3)]
    assert sequences == [before.sequence + n for n in (1, 2, 3)]
    assert await bus.open() == (before.incarnation, sequences[-1])


async def test_events_come_again_after_their_handler_fails(bus):
    async def fail(events):
        raise LookupError

    await bus.open()
    await bus.publish(sent := event(1))
    with pytest.raises(LookupError):
        await bus.consume(fail)
    assert await take(bus, 1) == [sent]
