"""Holding an operation to a rate, to what its target's workers can bear, and below its target's cap."""

import time

from queues.broker.batches import MOST_SHIFTED
from queues.broker.client import Client
from queues.broker.readers.bins import length_command
from queues.model.queue import Kind
from queues.monitor.sampler import read_queue
from queues.operations.caps import PendingCounter, room_below
from queues.operations.plan import Plan, Target

BEAT = 0.1


class Throttle:
    def __init__(self, client: Client, plan: Plan) -> None:
        self._client, self._plan = client, plan
        self._due_at = time.monotonic()
        self.cap = plan.cap
        self._pending: PendingCounter | None = None
        self.note: str | None = None

    def room(self) -> int:
        """How many messages the next batch may hold. It rests briefly before it answers 0."""
        plan, room, self.note = self._plan, MOST_SHIFTED, None
        if plan.rate:
            if (early := self._due_at - time.monotonic()) > 0:
                time.sleep(min(early, BEAT))
                return 0
            room = min(room, max(1, round(plan.rate * BEAT)))
        if plan.target and (
            most := plan.max_depth or (self.cap and room_below(self.cap, plan.target.bin.kind))
        ):
            waiting = self._depth(plan.target)
            depth = waiting + self._from_the_oldest_pending(plan.target, most)
            if depth >= most:
                self.note = f"Paused while {plan.target.queue.name} holds {most:,} or more"
                self.note += (
                    "." if plan.max_depth else f", since it is trimmed to about {self.cap:,} or fewer."
                )
                if depth - waiting >= most:
                    self.note += " It waits for the oldest pending entry, which a trim would take."
                time.sleep(BEAT if plan.max_depth else BEAT / 5)
            room = max(0, min(room, most - depth))
        return room

    def spend(self, count: int) -> None:
        if self._plan.rate:
            # Time lost to a pause is not made up for in a burst.
            self._due_at = max(self._due_at, time.monotonic() - BEAT) + count / self._plan.rate

    def _depth(self, target: Target) -> int:
        """Returns how many messages the target holds. If that is unknown, it is taken to be too many."""
        bins = target.queue.bins[target.state]
        if not any(bin.shared for bin in bins):
            return sum(self._client.all([length_command(bin) for bin in bins]))
        return read_queue(self._client, target.queue).counts.get(target.state, 2**40)

    def _from_the_oldest_pending(self, target: Target, most: int) -> int:
        if self._plan.max_depth or target.bin.kind is not Kind.STREAM:
            return 0
        self._pending = self._pending or PendingCounter(self._client, target.bin.key)
        return self._pending.count(most)
