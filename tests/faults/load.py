"""Users who write, search and delete without pause, and remember what they were promised."""

import random
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import httpx

from tests.support.caller import Caller, Json
from tests.support.residue import marker
from tests.support.waiting import eventually

HANG_SECONDS = 45  # the gateway gives up on a call after 30


def _content(word: str) -> str:
    return f"The locker is labelled {word}"


class User:
    """One thread and one user id, so that what must be visible is known at every moment."""

    def __init__(self, load: "Load", caller: Caller, seed: int) -> None:
        self._load, self._caller, self._random = load, caller, random.Random(seed)
        self.kept: dict[str, str] = {}  # the word of each acknowledged write
        self.erased: dict[str, str] = {}
        self.owed: set[str] = set()  # in the ledger, and not yet carried out
        self._doomed: list[str] = []  # every other write, so that the rest must outlast every fault
        self._in_doubt: tuple[str, str] | None = None  # a delete that got no verdict, and is sent again
        self.served_since = 0.0  # the start of the latest round in which nothing failed
        self._failed = False

    def round(self) -> None:
        began, self._failed = time.monotonic(), False
        self._write()
        if doomed := self._write():
            self._doomed.append(doomed)
        self._search_kept()
        self._delete()
        self._search_erased()
        self._send("GET", "/v1/memory/changesets", {200}, limit=1)
        if not self._failed:
            self.served_since = began

    def audit(self) -> list[str]:
        """Every promise that is not kept. The stack must be well."""
        caller = self._caller
        eventually(lambda: not self.owed.intersection(caller.listed()), 120)
        stored = {memory["id"]: memory["content"] for memory in caller.pages("/v1/memory", "memories")}
        announced = {(row["action"], row["memoryId"]) for row in caller.changes()}
        broken = {
            "is lost": [key for key, word in self.kept.items() if stored.get(key) != _content(word)],
            "is not found": [key for key, word in self.kept.items() if key not in caller.search(word)],
            "has no create row": [key for key in self.kept if ("create", key) not in announced],
            "is back": [key for key, word in self.erased.items() if key in stored or key in caller.search(word)],
            "has no delete row": [key for key in {*self.erased, *self.owed} if ("delete", key) not in announced],
        }
        return [f"{key} {problem}" for problem, keys in broken.items() for key in keys]

    def _write(self) -> str | None:
        word = marker()
        reply = self._send("POST", "/v1/memory", {201}, content=_content(word))
        if not (reply and reply.is_success):
            return None
        key: str = reply.json()["id"]
        self.kept[key] = word
        return key

    def _search_kept(self) -> None:
        for key in list(self.kept)[-1:]:
            if (found := self._search(self.kept[key])) is not None and key not in found:
                self._load.wrongs.append(f"a search answered 200 without {key}")

    def _search_erased(self) -> None:
        for key in list(self.erased)[-1:]:
            if self.erased.keys() & (self._search(self.erased[key]) or ()):
                self._load.wrongs.append(f"a search for {key} returned an erased memory")

    def _search(self, word: str) -> set[str] | None:
        reply = self._send("POST", "/v1/memory/search", {200}, query=word)
        return {result["memory"]["id"] for result in reply.json()["results"]} if reply and reply.is_success else None

    def _delete(self) -> None:
        if self._in_doubt:
            (key, word), expected = self._in_doubt, {202, 204, 404}
        elif self._doomed:
            key = self._doomed.pop()
            word, expected = self.kept.pop(key), {202, 204}
        else:
            return
        self._in_doubt = None
        reply = self._send("DELETE", f"/v1/memory/{key}", expected)
        if reply and reply.status_code in expected:
            self.erased[key] = word
        elif reply and reply.json()["code"] == "erasure_recorded":
            self.owed.add(key)
        else:
            self._in_doubt = key, word

    def _send(self, method: str, path: str, expected: set[int], **fields: Json) -> httpx.Response | None:
        load, caller = self._load, replace(self._caller, http=self._random.choice(self._load.gateways))
        try:
            reply = caller.request(method, path, **fields)
        except httpx.TransportError as error:
            if isinstance(error, httpx.TimeoutException):
                load.wrongs.append(f"{method} {path} hung")
            self._failed = True
            load.count("no answer")
            return None
        load.count("ok" if reply.status_code in expected else str(reply.status_code))
        if reply.status_code not in expected:
            self._failed = True
            if reply.status_code != 503 or not reply.headers.get("retry-after", "").isdigit():
                load.wrongs.append(f"{method} {path} gave {reply.status_code}: {reply.text[:300]}")
        return reply


class Load:
    def __init__(self, app: Caller, users: int = 2, pause: float = 0.1) -> None:
        self.app = app
        self.gateways = [client_of(str(app.http.base_url))]  # a load balancer's list: replace it at any time
        self.users = [User(self, app.within(userId=f"user-{number}"), number) for number in range(users)]
        self.wrongs: list[str] = []  # answers that no fault excuses
        self._pause = pause
        self._answers: Counter[str] = Counter()
        self._counting = threading.Lock()

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()

        def keep_on(user: User) -> None:
            while not stop.wait(self._pause):
                user.round()

        with ThreadPoolExecutor(len(self.users)) as pool:
            threads = [pool.submit(keep_on, user) for user in self.users]
            try:
                self.await_service()
                yield
            finally:
                stop.set()
                for thread in threads:
                    thread.result()

    def await_service(self, seconds: float = 120) -> None:
        """Wait until every user has begun and ended a round in which nothing failed."""
        now = time.monotonic()
        eventually(lambda: all(user.served_since > now for user in self.users), seconds)

    def await_refusal(self) -> None:
        before = self._answers["503"]
        eventually(lambda: self._answers["503"] > before, 60)

    def count(self, answer: str) -> None:
        with self._counting:
            self._answers[answer] += 1

    def take_answers(self) -> Counter[str]:
        """The answers since this was last called: `ok`, `no answer`, or a status."""
        with self._counting:
            answers, self._answers = self._answers, Counter()
        return answers

    def audit(self) -> list[str]:
        return self.wrongs + [problem for user in self.users for problem in user.audit()]


def client_of(url: str) -> httpx.Client:
    return httpx.Client(base_url=url, timeout=HANG_SECONDS, trust_env=False)
