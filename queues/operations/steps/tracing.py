"""A requeue's part in finding out what becomes of its messages."""

import time
from collections.abc import Sequence
from contextlib import suppress

from queues.broker.progress import Progress
from queues.browse.selection import Selection
from queues.browse.tracing import fingerprints_of
from queues.errors import Conflict
from queues.model.message import Entry
from queues.model.queue import Kind
from queues.operations.caps import stream_info
from queues.operations.failure_guard import FailureGuard
from queues.operations.outcomes.follower import Follower
from queues.operations.outcomes.tracer import Tracer
from queues.operations.safeguards import with_cap
from queues.operations.steps.base import Execution
from queues.operations.throttle import Throttle

ALL_UP_TO = 10_000
ELSE_FIRST = 1000
"""Of a larger requeue at full speed only these are followed, so that the rest need not leave Redis."""
LOOK_EVERY = 0.2
DUTY = 4


class Tracing:
    """For any other operation it does nothing."""

    def __init__(self, execution: Execution, selection: Selection, throttle: Throttle) -> None:
        self._catalog, self._store, self._plan = execution.catalog, execution.store, execution.plan
        self._id, self._selection, self._throttle = execution.operation.id, selection, throttle
        self._follower = Follower(self._store.followed, self._id)
        self._guard = FailureGuard(self._store.followed, self._id) if self._plan.stop_if_failing else None
        self._begun = execution.operation.traced is not None
        self._look_at = time.monotonic() + LOOK_EVERY

    def follows(self, progress: Progress) -> bool:
        plan = self._plan
        return plan.requeues and (self._is_slow or plan.total <= ALL_UP_TO or progress.changed < ELSE_FIRST)

    def reset(self) -> None:
        self._follower.reset()

    def expect(self, progress: Progress, part: int, entries: Sequence[Entry]) -> None:
        """Before the batch that moves them."""
        if self.follows(progress) and entries and (target := self._plan.target):
            of_a_stream = target.bin.kind is Kind.STREAM
            marker = stream_info(self._selection.client, target.bin.key).last if of_a_stream else ""
            self._follower.expect(progress, fingerprints_of(self._selection, part, entries), marker)

    def settle(self, progress: Progress) -> None:
        if self._plan.requeues:
            self._follower.settle(progress)

    def check(self, progress: Progress) -> None:
        """Between two batches. A slow requeue looks for itself, since its batches spoil others' looks."""
        if not self._plan.requeues:
            return
        if not self._begun:
            Tracer(self._catalog, self._store, self._plan.queue).begin(self._id)
            self._begun = True
        if not self._is_slow or (began := time.monotonic()) < self._look_at:
            return
        with suppress(Conflict):
            Tracer(self._catalog, self._store, self._plan.queue).update()
            self._throttle.cap = with_cap(self._catalog, self._store, self._plan).cap
        self._look_at = time.monotonic() + max(LOOK_EVERY, DUTY * (time.monotonic() - began))
        if self._guard:
            self._guard.check(progress.changed)

    @property
    def _is_slow(self) -> bool:
        return self._plan.paced or self._plan.cap is not None
