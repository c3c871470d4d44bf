"""Counting what the queues of one prefix keep together: their failures and their delayed jobs."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from queues.broker.client import Client
from queues.errors import Problem
from queues.layouts.resque.jobs import owner_of_failure
from queues.layouts.resque.list_counts import ListCounts
from queues.layouts.resque.retries import being_retried
from queues.layouts.resque.schedule import Schedule
from queues.layouts.shared.framework import members
from queues.model.queue import State

FAILED, OWN_FAILED = b"failed", b"_failed"
"""The list that all queues share, and what follows a queue's name if Ruby keeps one for each."""


@dataclass
class ResqueTotals:
    counts: dict[State, Counter[bytes]] = field(default_factory=dict)
    """A state that could not be read, or not to its end, is absent."""
    stems: set[bytes] = field(default_factory=set)
    """Every queue that was come by."""
    died: Counter[bytes] = field(default_factory=Counter)
    """A running total."""
    earliest: dict[bytes, int] = field(default_factory=dict)
    error: str | None = None


class ResqueCounter:
    """Threads may share it."""

    def __init__(self, prefix: bytes) -> None:
        self._prefix, self._lock = prefix, threading.Lock()
        self._failures: dict[bytes, ListCounts] = {}
        self._schedule = Schedule(prefix)

    def take(self, client: Client) -> ResqueTotals:
        totals = ResqueTotals()
        with self._lock:
            for count in (self._count_failures, self._count_delayed):
                try:
                    count(client, totals)
                except Problem as problem:
                    totals.error = str(problem)
        return totals

    def _count_failures(self, client: Client, totals: ResqueTotals) -> None:
        for key in failure_lists(client, self._prefix):
            self._failures.setdefault(key, ListCounts(key, owner_of_failure, withheld=self._being_retried))
        dead: Counter[bytes] = Counter()
        for each in self._failures.values():
            each.refresh(client)
            dead += each.counts
            totals.died += each.added
        totals.stems.update(dead)
        if all(each.complete for each in self._failures.values()):
            totals.counts[State.DEAD] = dead

    def _being_retried(self, client: Client, records: Sequence[bytes]) -> set[int]:
        return being_retried(client, self._prefix, records)

    def _count_delayed(self, client: Client, totals: ResqueTotals) -> None:
        self._schedule.refresh(client)
        totals.stems.update(self._schedule.counts)
        totals.earliest = self._schedule.earliest
        if self._schedule.complete:
            totals.counts[State.DELAYED] = self._schedule.counts.copy()


def failure_lists(client: Client, prefix: bytes) -> list[bytes]:
    own = (name for name in members(client, prefix + b"failed_queues") if name.endswith(OWN_FAILED))
    return [prefix + name for name in (FAILED, *sorted(own))]
