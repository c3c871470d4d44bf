"""Counts what the queues of one prefix keep together: their failures and their delayed jobs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from queues.broker.client import Client
from queues.errors import Problem
from queues.layouts.resque.jobs import owner_of_failure
from queues.layouts.resque.retries import being_retried
from queues.layouts.resque.schedule import ScheduleCounter
from queues.layouts.shared.counters.base import OwnerCounts
from queues.layouts.shared.counters.lists import ListCounter
from queues.layouts.shared.framework import members
from queues.model.queue import State

FAILED, OWN_FAILED = b"failed", b"_failed"
"""The list that all queues share, and what follows a queue's name if Ruby keeps one for each."""


@dataclass
class ResqueTotals:
    counts: dict[State, Counter[bytes]] = field(default_factory=dict)
    """A state that could not be read to its end is absent."""
    stems: set[bytes] = field(default_factory=set)
    """Every queue that has a job among those that were read."""
    died: Counter[bytes] = field(default_factory=Counter)
    """A running total of new failures."""
    earliest: dict[bytes, float] = field(default_factory=dict)
    error: str | None = None

    def add(self, state: State, counted: OwnerCounts) -> None:
        self.stems.update(counted.counts)
        if counted.complete:
            self.counts[state] = counted.counts


def count_totals(client: Client, prefix: bytes) -> ResqueTotals:
    totals = ResqueTotals()
    try:
        # A list stays in the total once it has been seen, or its failures would be new again if it returned.
        lists = client.state(_failure_lists_seen, prefix)
        lists.update(failure_lists(client, prefix))
        counters = [client.state(_failure_counter, prefix, key) for key in lists.copy()]
        dead = OwnerCounts.combine(each.count(client) for each in counters)
        totals.add(State.DEAD, dead)
        totals.died = dead.added
    except Problem as problem:
        totals.error = str(problem)
    try:
        delayed = client.state(ScheduleCounter, prefix).count(client)
        totals.add(State.DELAYED, delayed)
        totals.earliest = delayed.lowest
    except Problem as problem:
        totals.error = str(problem)
    return totals


def failure_lists(client: Client, prefix: bytes) -> list[bytes]:
    own = (name for name in members(client, prefix + b"failed_queues") if name.endswith(OWN_FAILED))
    return [prefix + name for name in (FAILED, *sorted(own))]


def _owners_of_failures(prefix: bytes, client: Client, records: Sequence[bytes]) -> list[bytes | None]:
    """A failure that resque-retry is still retrying belongs to no queue."""
    retrying = being_retried(client, prefix, records)
    return [None if at in retrying else owner_of_failure(record) for at, record in enumerate(records)]


def _failure_counter(prefix: bytes, key: bytes) -> ListCounter:
    return ListCounter(key, partial(_owners_of_failures, prefix))


def _failure_lists_seen(prefix: bytes) -> set[bytes]:
    return {prefix + FAILED}
