"""Notes the messages that an operation moves, so that their outcomes can be found later."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from queues.broker.progress import Progress
from queues.browse.selection import Selection
from queues.browse.tracing import fingerprints_of
from queues.errors import Conflict
from queues.layouts import layout_of
from queues.model.message import Entry
from queues.model.queue import Kind
from queues.operations.caps import stream_info
from queues.operations.failure_guard import FailureGuard
from queues.operations.outcomes.follower import Follower
from queues.operations.outcomes.tracer import Tracer
from queues.operations.safeguards import with_cap
from queues.operations.steps.base import Execution
from queues.operations.throttle import Throttle
from queues.store.followed import NO_MARKER, BatchMarker, IdRange

ALL_UP_TO = 10_000
ELSE_FIRST = 1000
"""Of a larger requeue at full speed only these are followed, so that the rest need not leave Redis."""
LOOK_EVERY = 0.2
DUTY = 4


class Tracing:
    """It follows what a requeue sends, and what another operation removes while some of those wait."""

    def __init__(self, execution: Execution, selection: Selection, throttle: Throttle) -> None:
        self._catalog, self._store, self._plan = execution.catalog, execution.store, execution.plan
        self._id, self._selection, self._throttle = execution.operation.id, selection, throttle
        self._follower = Follower(self._store.followed, self._id)
        self._guard = FailureGuard(self._store.followed, self._id) if self._plan.stop_if_failing else None
        self._look_at = time.monotonic() + LOOK_EVERY

    def follows(self, progress: Progress) -> bool:
        plan = self._plan
        if plan.notes_removals:
            return True
        return plan.requeues and (self._is_slow or plan.total <= ALL_UP_TO or progress.changed < ELSE_FIRST)

    def reset(self) -> None:
        self._follower.reset()

    def expect(self, progress: Progress, part: int, entries: Sequence[Entry]) -> None:
        """Notes the entries. Call it before the batch that moves them."""
        if self.follows(progress) and entries:
            self._follower.expect(progress, fingerprints_of(self._selection, part, entries), self._marker())

    def settle(self, progress: Progress) -> None:
        plan, client = self._plan, self._selection.client
        if plan.requeues or plan.notes_removals:
            self._follower.settle(progress)
        bin = plan.target.bin if plan.requeues and plan.target else None
        # A batch for another slot may be delivered again later, so its range has no end.
        if bin and bin.kind is Kind.STREAM and not client.apart(plan.source.key, bin.key):
            self._follower.end_range(progress, lambda: stream_info(client, bin.key).last)

    def _marker(self) -> BatchMarker:
        plan, client = self._plan, self._selection.client
        if not (plan.requeues and plan.target):
            return NO_MARKER
        bin = plan.target.bin
        if bin.kind is Kind.STREAM:
            return BatchMarker(IdRange(stream_info(client, bin.key).last))
        to_the_front = plan.front and bin.kind is Kind.LIST and layout_of(plan.queue).hand_made
        return BatchMarker(length_before=client.call("LLEN", bin.key)) if to_the_front else NO_MARKER

    def check(self, progress: Progress) -> None:
        """Updates a slow requeue's outcomes between batches, since each batch outdates the leader's look."""
        if not (self._plan.requeues and self._is_slow) or time.monotonic() < self._look_at:
            return
        stopwatch = self._catalog.clock.stopwatch
        began = stopwatch()
        with suppress(Conflict):
            Tracer(self._catalog, self._store, self._plan.queue).update()
            self._throttle.cap = with_cap(self._catalog, self._store, replace(self._plan, cap=None)).cap
        self._look_at = time.monotonic() + max(LOOK_EVERY, DUTY * (stopwatch() - began))
        if self._guard:
            self._guard.check(progress.changed)

    @property
    def _is_slow(self) -> bool:
        return self._plan.paced or self._plan.cap is not None
