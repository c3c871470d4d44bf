"""What Redis's list of connections says of Celery's workers.

Silence alone proves little: a solo pool sends no heartbeat during a task, and a worker may send none at
all. But each worker subscribes to a pattern for remote control, and to a second for gossip, and it takes
its tasks with BRPOP. Redis does not say whose a connection is, so they are only counted.
"""

from contextlib import suppress
from math import ceil, inf

from queues.broker.client import Client
from queues.errors import Problem
from queues.layouts.celery.workers import SETTLE, HeardWorker, Workers

_SUBSCRIPTIONS_EACH = 2
_EVERY_CHANGING, _EVERY_IN_DOUBT, _EVERY_STEADY = 2, 10, 60
"""Seconds between listings: while workers come or go, while none beats or one is silent, and otherwise."""


class WorkerConnections:
    def __init__(self, client: Client, workers: Workers) -> None:
        self._client, self._workers = client, workers
        self._listed_at = -inf
        self._subscribers: set[bytes] = set()
        self._closed: list[tuple[float, int]] = []
        """When subscribers were found to have left, and how many, until it is known whose they were."""
        self.most_workers: int | None = None
        """No more workers than this are connected. It is None where Redis does not say."""

    def start_again(self) -> None:
        """An outage may have closed any connection."""
        self._subscribers, self._closed, self.most_workers = set(), [], None

    def find_gone(self, now: float) -> None:
        """Marks the silent workers that have died."""
        up = [each for each in self._workers if each.beats and not (each.stopped or each.gone)]
        watched = [each for each in up if each.heard_at >= self._workers.listening_since]
        if not 0 <= now - self._listed_at < self._rest(watched, now):
            self._list(now)
        self._closed = [each for each in self._closed if not self._explain(*each, watched, now)]
        for worker in watched:
            # Where a host is lost, Redis closes its connections only after minutes.
            never_pauses = worker.beats_while_busy or self.most_workers == 0
            worker.gone |= never_pauses and not worker.is_alive(now)

    def _rest(self, watched: list[HeardWorker], now: float) -> float:
        silent = [each for each in watched if each.is_silent(now)]
        if any(self._listed_at < each.heard_at + each.usual_silence for each in silent):
            return 0
        if now - self._workers.changed_at < SETTLE:
            return _EVERY_CHANGING
        return _EVERY_IN_DOUBT if silent or not (watched and self._subscribers) else _EVERY_STEADY

    def _list(self, now: float) -> None:
        self._listed_at, self.most_workers, listings = now, None, []
        with suppress(Problem):
            listings = self._client.everywhere("CLIENT", "LIST")
        subscribers, takers, sees_itself = set(), 0, False
        for line in (line for listing in listings for line in listing.splitlines()):
            if b" psub=0 " in line and b" cmd=brpop" not in line:
                continue
            fields = dict(field.partition(b"=")[::2] for field in line.split())
            if fields.get(b"psub") == b"0":
                takers += fields.get(b"db") == b"%d" % self._client.database
            elif fields.get(b"sub") == b"0":
                subscribers.add(fields.get(b"id", b"") + fields.get(b"addr", b""))
            else:
                # A qdeck subscribes to channels too. A listing without this one's is of some proxy.
                sees_itself = True
        if not sees_itself:
            return
        closed = len(self._subscribers - subscribers)
        self._subscribers, self.most_workers = subscribers, min(len(subscribers), takers)
        if closed:
            self._closed.append((now, closed))

    def _explain(self, at: float, closed: int, watched: list[HeardWorker], now: float) -> bool:
        """Puts closed connections down to workers that have stopped, then to those last fallen silent."""
        suspects = [each for each in watched if each.heard_at <= at and not each.gone]
        if not all(each.is_silent(now) for each in suspects):
            return False
        for worker in self._workers:
            if closed > 0 and worker.stopped and not worker.disconnected:
                worker.disconnected, closed = True, closed - _SUBSCRIPTIONS_EACH
        suspects.sort(key=lambda each: -each.heard_at)
        for worker in suspects[: max(0, ceil(closed / _SUBSCRIPTIONS_EACH)) if self._subscribers else None]:
            worker.gone = True
        return True
