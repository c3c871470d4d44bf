"""The leader's looks at the queues that have had a requeue."""

import time
from contextlib import suppress

from queues import codec
from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import Busy, NotFound
from queues.loops import logging_failure
from queues.model.queue import Queue
from queues.operations.outcomes.tracer import Tracer
from queues.operations.plan import Plan
from queues.store import Store

FRESH = 60
"""For so many seconds after a requeue, somebody may be watching its notice, and each turn looks."""
LONGEST_REST = 30
DUTY = 20
"""A look that takes much of the processor's time is followed by a rest so many times as long."""
_QUICK = 0.25


class OutcomeWatch:
    def __init__(self, catalog: Catalog, store: Store) -> None:
        self._catalog, self._store = catalog, store
        self._due: dict[str, dict[str, float]] = {}
        """By server and by the id of a queue's latest requeue."""

    def look(self, client: Client) -> None:
        latest = {each.queue_id: each for each in self._store.operations.traced(client.id)}
        before, due = self._due.get(client.id, {}), dict[str, float]()
        for requeue in latest.values():
            began, effort = client.clock.monotonic(), time.thread_time()
            due[requeue.id] = before.get(requeue.id, began)
            if due[requeue.id] > began:
                continue
            with logging_failure(f"looking for the messages of operation {requeue.id}"), suppress(Busy):
                tracer = Tracer(self._catalog, self._store, self._queue(requeue.queue_id, requeue.id))
                # A policy in a round looks more often than this.
                if not requeue.policy_id or self._store.clock.now() - tracer.last_look_at > 0.5:
                    tracer.update()
            took, age = time.thread_time() - effort, self._store.clock.now() - requeue.started_at
            rest = min(max(0, age - FRESH) / 10, LONGEST_REST)
            due[requeue.id] = began + max(rest, DUTY * took if took > _QUICK else 0)
        self._due[client.id] = due

    def _queue(self, queue_id: str, operation_id: str) -> Queue:
        """Returns the queue as it is known now, since its dead list's order may have been learnt since."""
        with suppress(NotFound):
            return self._catalog.with_id(queue_id)
        return codec.load(Plan, self._store.operations.get(operation_id).plan).queue
