"""Holding an operation to a rate, and to what its target's workers can bear."""

import time

from queues.broker.batches import MOST_SHIFTED
from queues.broker.client import Client
from queues.broker.readers.bins import length_command
from queues.monitor.sampler import read_queue
from queues.operations.plan import Plan

BEAT = 0.1


class Throttle:
    def __init__(self, client: Client, plan: Plan) -> None:
        self._client, self._plan = client, plan
        self._due_at = time.monotonic()
        self.note: str | None = None

    def room(self) -> int:
        """How many messages the next batch may hold. It rests briefly before it answers 0."""
        plan, room, self.note = self._plan, MOST_SHIFTED, None
        if plan.rate:
            if (early := self._due_at - time.monotonic()) > 0:
                time.sleep(min(early, BEAT))
                return 0
            room = min(room, max(1, round(plan.rate * BEAT)))
        if plan.max_depth and plan.target:
            depth = self.depth()
            if depth >= plan.max_depth:
                self.note = f"Paused while {plan.target.queue.name} holds {plan.max_depth:,} or more."
                time.sleep(BEAT)
            room = max(0, min(room, plan.max_depth - depth))
        return room

    def spend(self, count: int) -> None:
        if self._plan.rate:
            # Time lost to a pause is not made up for in a burst.
            self._due_at = max(self._due_at, time.monotonic() - BEAT) + count / self._plan.rate

    def depth(self) -> int:
        """Of the target. One that is unknown is too large to count."""
        target = self._plan.target
        assert target
        bins = target.queue.bins[target.state]
        if any(bin.shared for bin in bins):
            return read_queue(self._client, target.queue).counts.get(target.state, 2**40)
        return sum(self._client.all([length_command(bin) for bin in bins]))
