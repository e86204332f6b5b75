"""The feed as a stream. A watch reads pages from Postgres like any reader, and is told when to look."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress

from memoranda.v1.feed_pb2 import Change, WatchChangesRequest
from memoranda_common.access.caller import Caller
from memoranda_common.fields import optional
from memoranda_common.paging import Page
from memoranda_common.workers import Worker
from memoranda_feed.changes.listing import Listing
from memoranda_feed.session import Session

PAGE_ROWS = 500
POLL_SECONDS = 2  # the relay announces nothing while the bus is down


class Watching:
    def __init__(self, url: str, listing: Listing) -> None:
        self.worker = Worker("listening for changes", self._listen, 1)
        self._session = Session(url)
        self._listing = listing
        self._watches: dict[str, set[asyncio.Event]] = defaultdict(set)

    async def watch_changes(self, caller: Caller, request: WatchChangesRequest) -> AsyncIterator[Change]:
        page = Page(int(optional(request, "cursor", 0)), PAGE_ROWS)
        with self._told_of(str(caller.workspace)) as moved:
            while True:
                moved.clear()
                changes = await self._listing.read(caller, caller.workspace, request, page)
                for change in changes:
                    yield change
                    page = Page(int(change.seq), PAGE_ROWS)
                if len(changes) <= PAGE_ROWS:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(POLL_SECONDS):
                            await moved.wait()

    @contextmanager
    def _told_of(self, feed_id: str) -> Iterator[asyncio.Event]:
        moved = asyncio.Event()
        self._watches[feed_id].add(moved)
        self.worker.wake()
        try:
            yield moved
        finally:
            self._watches[feed_id].remove(moved)
            if not self._watches[feed_id]:
                del self._watches[feed_id]

    async def _listen(self) -> None:
        """Holds a connection only while somebody watches."""
        if not self._watches:
            return
        async with self._session.closing():
            await self._session.rows("listen memoranda_relayed")
            feed_ids = list(self._watches)  # any may have moved while nobody listened
            while self._watches:
                for feed_id in feed_ids:
                    for moved in self._watches.get(feed_id, ()):
                        moved.set()
                feed_ids = await self._session.notifications(10)
