"""An index of Celery's failed results, since Redis holds each in a key of its own and no list of them.

Each process keeps its own. One scan fills it. After that, Celery publishes each result that it stores, and
qdeck's scripts note each one that they change in a journal. No write relies on the index: a script first
checks the result itself.
"""

import heapq
import random
import threading
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from queues.broker.client import Client
from queues.broker.keys import own_key
from queues.broker.readers.keyed import IndexedKeys
from queues.broker.subscription import MissedTime, Subscription
from queues.errors import Denied
from queues.layouts.celery.callbacks import SeenCallbacks
from queues.layouts.celery.results import LONGEST_RESULT, RESULT, StoredResult, read_results, statuses
from queues.layouts.shared.failed_results import LONGEST_REST, REST, starting_with
from queues.model.change import Command

JOURNAL_LENGTH, JOURNAL_SECONDS = 20_000, 3600
LISTEN_FOR = 900
"""Seconds after its last use for which a process keeps its index up to date."""
TRUSTED_FOR = 4 * LONGEST_REST
"""Seconds after a scan. Nothing is published when an application forgets a result."""
COPIED_WITHIN = 5
"""Seconds within which a worker has copied a failure to the later tasks of its chain."""
READ_A_POLL, _MOST_UNREAD = 10_000, 2000
"""How many changed results one poll reads, and how many more make the count unknown."""
_SUCCESSES_A_STEP, _SUCCESS_BYTES = 20, 65_536


def journal_writes(start: bytes, key: bytes) -> tuple[Command, ...]:
    """Returns the writes that tell every index of a change to a result. Its key begins with `start`."""
    journal = _journal(start)
    note: Command = ("XADD", journal, "MAXLEN", "~", JOURNAL_LENGTH, "*", "key", key)
    return note, ("EXPIRE", journal, JOURNAL_SECONDS)


def _journal(start: bytes) -> bytes:
    return own_key(start, "celery", "changed-results")


class _Failure(NamedTuple):
    at: float
    start: bytes
    """Its key up to the task's id."""
    route: bytes
    size: int
    copied_cause: int | None


@dataclass
class _Scan:
    began: float = field(default_factory=time.monotonic)
    seen: set[bytes] = field(default_factory=set)
    spent: float = 0
    denied: bool = False


class FailureIndex:
    """The failures in one database."""

    def __init__(self, client: Client, listener: "Failures") -> None:
        self._client, self._listener = client, listener
        self._lock, self._scanning = threading.RLock(), threading.Lock()
        self.known: dict[bytes, _Failure] = {}
        self.changed: set[bytes] = set()
        """The keys that must be read again."""
        self.extended: set[bytes] = set()
        """The key prefixes under which an extended result has been seen."""
        self._counts: Counter[tuple[bytes, bytes]] = Counter()
        self._added: Counter[tuple[bytes, bytes]] = Counter()
        self._expiries: list[tuple[float, bytes]] = []
        self._expiring: set[bytes] = set()
        """The keys in `_expiries`."""
        self._sorted: dict[tuple[bytes, frozenset[bytes]], IndexedKeys] = {}
        self._copies: dict[int, list[float]] | None = None
        self._pass: _Scan | None = None
        self._scan: _Scan | None = None
        """The last one that has ended."""
        self._rest_until = -inf
        self.is_counting = True
        """Whether this pass of discovery reads the results, or leaves them alone."""

    def look(self, keys: Sequence[bytes]) -> None:
        """Takes the results' keys from one step of discovery."""
        if keys and self.is_counting:
            self._pass = self._pass or _Scan()
            self._listener.listen()
            self._look(self._pass, keys)

    def end_pass(self) -> None:
        if self.is_counting:
            self._end(self._pass or _Scan())
        self._pass, self.is_counting = None, time.monotonic() >= self._rest_until

    def refresh(self, most: float = inf) -> None:
        """Reads the results that have changed or may have expired."""
        with self._lock:
            now = self._client.clock.now()
            while self._expiries and self._expiries[0][0] <= now:
                _, key = heapq.heappop(self._expiries)
                self._expiring.remove(key)
                self.changed.add(key)
            while self.changed and most > 0:
                keys = [self.changed.pop() for _ in range(min(100, len(self.changed)))]
                try:
                    self._read(keys)
                except Exception:
                    self.changed.update(keys)
                    raise
                most -= len(keys)

    def complete(self, start: bytes) -> None:
        """Brings it up to date for the results whose keys begin so. It scans only if it has missed some."""
        self._listener.catch_up([start])
        with self._scanning:
            if self._scan is None or (not self._is_current and time.monotonic() >= self._rest_until):
                scan, stopwatch = _Scan(), self._client.clock.stopwatch
                began = stopwatch()
                for keys in self._client.scan("MATCH", b"*" + starting_with(RESULT)):
                    self._look(scan, keys)
                scan.spent = stopwatch() - began
                self._end(scan)
                if scan.denied:
                    raise Denied("The Redis user lacks the permission for GETRANGE on Celery's results.")
        self.refresh()

    def routes(self, start: bytes) -> set[bytes]:
        with self._lock:
            return {route for own, route in self._added if own == start}

    def count(self, start: bytes, routes: Collection[bytes]) -> int | None:
        if self._scan is None or time.monotonic() - self._scan.began > TRUSTED_FOR:
            return None
        if len(self.changed) > _MOST_UNREAD:
            return None
        return sum(self._counts[start, route] for route in routes)

    def added(self, start: bytes, routes: Collection[bytes]) -> int:
        """Returns a running total of failures. Results expire, so a count alone would hide new ones."""
        return sum(self._added[start, route] for route in routes)

    def listed(self, start: bytes, routes: Collection[bytes]) -> IndexedKeys:
        wanted = frozenset(routes)
        with self._lock:
            if (start, wanted) not in self._sorted:
                own = {key: each for key, each in self.known.items() if each.start == start}
                own = {key: each for key, each in own.items() if each.route in wanted}
                size = sum(each.size for each in own.values()) // max(1, len(own))
                members = sorted((each.at, key) for key, each in own.items())
                self._sorted[start, wanted] = IndexedKeys(members, size)
            return self._sorted[start, wanted]

    def was_copied(self, result: StoredResult) -> bool:
        """Tells whether Celery stored the same failure, just afterwards, for a task that never ran."""
        with self._lock:
            if self._copies is None:
                self._copies = defaultdict(list)
                copies = (each for each in self.known.values() if each.copied_cause is not None)
                for each in sorted(copies):
                    self._copies[each.copied_cause or 0].append(each.at)
            times = self._copies.get(result.cause, [])
        at = bisect_left(times, result.at)
        return at < len(times) and times[at] - result.at <= COPIED_WITHIN

    def may_miss_copies(self, result: StoredResult) -> bool:
        """Tells whether the failure is newer than the last scan, while nothing may have been heard."""
        age = time.monotonic() - self._scan.began if self._scan else inf
        return not self._is_current and result.at > self._client.clock.now() - age

    @property
    def _is_current(self) -> bool:
        began = self._scan.began if self._scan else -inf
        return began >= max(self._listener.missed_at, time.monotonic() - TRUSTED_FOR)

    def _look(self, scan: _Scan, keys: Sequence[bytes]) -> None:
        began = self._client.clock.stopwatch()
        try:
            found = dict(statuses(self._client, keys))
            failed = {key for key, status in found.items() if status == b"FAILURE"}
            scan.seen |= failed
            self.changed.update(failed - self.known.keys() if self._is_current else failed)
            self.refresh()
            succeeded = [key for key, status in found.items() if status == b"SUCCESS"]
            # Each pass takes others, so that a rare task is found too.
            some = random.sample(succeeded, min(len(succeeded), _SUCCESSES_A_STEP))
            for result in read_results(self._client, some, _SUCCESS_BYTES):
                self._listener.callbacks.note_success(result)
                self.extended.update([result.prefix] * result.is_extended)
        except Denied:
            scan.denied = True
        scan.spent += self._client.clock.stopwatch() - began

    def _end(self, scan: _Scan) -> None:
        with self._lock:
            latest = max(self._scan or scan, scan, key=lambda each: each.began)
            self._scan = None if scan.denied else latest
            rest = min(scan.spent * REST, LONGEST_REST)
            self._rest_until = time.monotonic() + rest if rest >= 1 else -inf
            if not scan.denied:
                self.changed.update(self.known.keys() - scan.seen)
                self.refresh()
            scan.seen = set()

    def _read(self, keys: Sequence[bytes]) -> None:
        results = [self._note(each) for each in read_results(self._client, keys, LONGEST_RESULT)]
        failed = [key for key in results if key and key not in self._expiring]
        now = self._client.clock.now()
        for key, left in zip(failed, self._client.each([("PTTL", key) for key in failed]), strict=True):
            if isinstance(left, int) and left >= 0:
                self._expiring.add(key)
                heapq.heappush(self._expiries, (now + left / 1000 + 0.1, key))

    def _note(self, result: StoredResult) -> bytes | None:
        """Returns the result's key if it is a failure."""
        old, new = self.known.get(result.key), None
        if result.is_failure:
            cause = result.cause if result.is_copy else None
            start, size = result.prefix + RESULT, len(result.body)
            new = _Failure(result.at, start, result.route, size, cause)
            self.extended.update([result.prefix] * result.is_extended)
        if old != new:
            self._sorted, self._copies = {}, None
            if old:
                del self.known[result.key]
                self._counts[old.start, old.route] -= 1
            if new:
                self.known[result.key] = new
                self._counts[new.start, new.route] += 1
                self._added[new.start, new.route] += 1
        return result.key if new else None


class Failures:
    """One server's indexes, and the subscription and the journals that keep them up to date."""

    def __init__(self, client: Client) -> None:
        self._client, self._lock = client, threading.RLock()
        self._indexes: dict[int, FailureIndex] = {}
        self._subscription: Subscription | None = None
        self._read_through: dict[bytes, bytes] = {}
        """The last id that was read of each journal."""
        self.missed_at = inf
        """On the monotonic clock: changes before this time may have gone unheard."""
        self.callbacks = client.state(SeenCallbacks)

    @classmethod
    def of(cls, client: Client) -> "Failures":
        return client.state(cls, client)

    def index(self, database: int | None) -> FailureIndex:
        client = self._client.in_database(database)
        with self._lock:
            if client.database not in self._indexes:
                self._indexes[client.database] = FailureIndex(client, self)
            return self._indexes[client.database]

    def listen(self) -> Subscription:
        with self._lock:
            if self._subscription is None or self._subscription.is_closed:
                patterns = {b"*" + RESULT + b"*": 0}
                self._subscription = Subscription(self._client, patterns, self._matters, LISTEN_FOR)
                self.missed_at = time.monotonic()
            return self._subscription

    def catch_up(self, starts: Collection[bytes]) -> None:
        """Tells the indexes which results have changed. A subscription does not say in which database."""
        with self._lock:
            keys = set()
            for message in self.listen().take(2**31):
                if isinstance(message, MissedTime):
                    self.missed_at = time.monotonic()
                else:
                    keys.add(message.channel)
            try:
                for journal in set(map(_journal, starts)):
                    keys.update(self._noted_in(journal))
            finally:
                for index in self._indexes.values():
                    index.changed.update(keys)

    def close(self) -> None:
        if self._subscription:
            self._subscription.close()

    def _matters(self, channel: bytes, body: bytes) -> bool:
        """It runs in the subscription's thread, so that ordinary results take no room in its buffer."""
        if len(body) <= _SUCCESS_BYTES and b"SUCCESS" in body[:48] and b'"children": [[' in body:
            self.callbacks.note_success(StoredResult(channel, body))
        indexes = list(self._indexes.values())
        return b"FAILURE" in body[:48] or any(channel in each.known for each in indexes)

    def _noted_in(self, journal: bytes) -> Iterator[bytes]:
        for _ in range(JOURNAL_LENGTH // 1000):
            after = b"(" + self._read_through.get(journal, b"0-0")
            (entries,) = self._client.each([("XRANGE", journal, after, "+", "COUNT", 1000)])
            if not isinstance(entries, list):
                break
            for id, fields in entries:
                self._read_through[journal] = id
                yield fields[-1]
            if len(entries) < 1000:
                return
        # The journal cannot be read, or may have been trimmed past the last entry that was.
        self.missed_at = time.monotonic()
