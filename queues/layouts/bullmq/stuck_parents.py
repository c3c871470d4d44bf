"""Finding, a few at each poll, the parents of a queue that can never run."""

from itertools import islice

from queues.layouts.bullmq.children import Reading, ask, read_children
from queues.layouts.bullmq.keys import key_of
from queues.model.change import Command
from queues.model.queue import Queue
from queues.model.sample import StuckParents

EVERY = 5
"""Seconds between turns, unless the number of parents has fallen."""
NEW_AT_ONCE, KNOWN_AT_ONCE = 10, 3
CHILDREN_READ, DEPTH = 10, 3
"""A few children are enough: the others complete, and leave only those that never will."""
MOST_REMEMBERED = 1000


class ParentWatch:
    """Goes through a queue's waiting parents in turns, oldest first, and remembers those that are stuck."""

    def __init__(self) -> None:
        self._stuck: dict[bytes, None] = {}
        """Their ids. The one that was read longest ago is first."""
        self._rank = self._length = 0
        self._at: float | None = None

    def look(self, queue: Queue, length: int, now: float) -> Reading[StuckParents | None]:
        shrunk, self._length = length < self._length, length
        if not length:
            self._stuck, self._rank, self._at = {}, 0, None
        elif self._at is None or not 0 <= now - self._at < EVERY or (shrunk and self._stuck):
            self._at = now
            yield from self._turn(queue, length)
        count = min(len(self._stuck), length)
        return StuckParents(count, max(count, NEW_AT_ONCE) < length) if count else None

    def _turn(self, queue: Queue, length: int) -> Reading[None]:
        waiting = key_of(queue, b"waiting-children")
        first = self._rank if self._rank < length else 0
        listing: Command = ("ZRANGE", waiting, first, first + NEW_AT_ONCE - 1)
        listed = (yield from ask([listing])).get(listing, [])
        ids = list(dict.fromkeys([*islice(self._stuck, KNOWN_AT_ONCE), *listed]))
        found = yield from read_children([key_of(queue, id) for id in ids], CHILDREN_READ, DEPTH)
        never = {key for key, children in found.items() if children.counts.can_never_run}
        # A parent whose last child has completed meanwhile has no children to wait for either.
        scores = yield from ask(("ZSCORE", waiting, id) for id in ids if key_of(queue, id) in never)
        stuck = [id for id in ids if scores.get(("ZSCORE", waiting, id))]
        self._rank = first + NEW_AT_ONCE
        if any(id in self._stuck and id not in stuck for id in ids):
            # What has freed one may have freed all, so the count starts again.
            self._stuck, self._rank = {}, 0
        for id in stuck:
            self._stuck.pop(id, None)
            if len(self._stuck) < MOST_REMEMBERED:
                self._stuck[id] = None
