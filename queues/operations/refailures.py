"""Counting the requeued messages that have come back dead."""

import time
from collections.abc import Sequence
from contextlib import suppress

from queues import codec
from queues.broker.client import Client
from queues.broker.progress import Progress
from queues.broker.readers.bins import length_command
from queues.browse.selection import Selection
from queues.catalog.catalog import Catalog
from queues.errors import NotFound
from queues.loops import logging_failure
from queues.model.message import Entry
from queues.model.queue import State
from queues.operations.arrivals import read_arrivals
from queues.operations.order import Action
from queues.operations.plan import UNDO, Plan
from queues.store import Store
from queues.store.operations import Operation
from queues.store.scratch import ScratchRecords

ALL_UP_TO = 10_000
ELSE_FIRST = 1000
"""Of a larger requeue only these are followed, so that the rest can move without leaving Redis."""
WATCHED_FOR = 900


class Follower:
    """Notes what each requeued dead letter is known by."""

    def __init__(self, records: ScratchRecords, operation_id: str, selection: Selection) -> None:
        self._records, self._id, self._selection = records, operation_id, selection
        self._unsaved: list[str] = []
        self._saved_at = 0.0

    @staticmethod
    def wants(plan: Plan, progress: Progress) -> bool:
        requeues_dead = plan.action == Action.REQUEUE and plan.state is State.DEAD
        return requeues_dead and (plan.total <= ALL_UP_TO or progress.changed < ELSE_FIRST)

    def follow(self, part: int, entries: Sequence[Entry]) -> None:
        self._unsaved += self._selection.identities(part, entries)
        if time.monotonic() - self._saved_at > 1:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            self._records.add_followed(self._id, self._unsaved)
        self._unsaved, self._saved_at = [], time.monotonic()


class RefailureWatch:
    def __init__(self, catalog: Catalog, store: Store) -> None:
        self._catalog, self._store = catalog, store
        self._seen: dict[str, dict[str, object]] = {}

    def look(self, client: Client) -> None:
        """Brings each recent requeue's count up to date. Messages are read only if the dead have changed."""
        recent = self._store.operations.changed_since(client.id, time.time() - WATCHED_FOR)
        before, self._seen[client.id] = self._seen.get(client.id, {}), {}
        for operation in [
            each for each in recent if (each.action, each.state) == (Action.REQUEUE, State.DEAD) and each.plan
        ][:10]:
            with logging_failure(f"counting what came back from operation {operation.id}"):
                plan = codec.load(Plan, operation.plan)
                length = sum(client.all([length_command(bin) for bin in plan.bins]))
                seen = (length, operation.changed, operation.status)
                if before.get(operation.id) != seen:
                    self._count(
                        client, operation, plan, length - plan.dead_before + _taken_since(operation, recent)
                    )
                self._seen[client.id][operation.id] = seen

    def _count(self, client: Client, operation: Operation, plan: Plan, arrivals: int) -> None:
        followed, queue = self._store.scratch.followed(operation.id), plan.queue
        with suppress(NotFound):
            # The order of its dead list may have been observed since.
            queue = self._catalog.with_id(queue.id)
        selection = Selection(client, queue, State.DEAD, self._catalog.mask)
        back = {each.identity for each in read_arrivals(selection, arrivals if followed else 0)}
        self._store.operations.update(
            operation.id,
            followed=len(followed),
            by_id=all(name.startswith("i") for name in followed),
            returned=max(operation.returned or 0, len(back & followed)),
        )


def _taken_since(operation: Operation, recent: Sequence[Operation]) -> int:
    """How many dead letters qdeck's own operations have taken out, from this one on."""
    return sum(
        _taken_by(each)
        for each in recent
        if (each.queue_id, each.state) == (operation.queue_id, State.DEAD)
        and each.started_at >= operation.started_at
    )


def _taken_by(operation: Operation) -> int:
    if operation.action == Action.ADD:
        # What is added at the back stands among the arrivals, and must be read past.
        return -operation.changed if operation.plan and codec.load(Plan, operation.plan).front else 0
    return -operation.changed if operation.action == UNDO else operation.changed
