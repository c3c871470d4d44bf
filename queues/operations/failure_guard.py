"""Stopping a paced requeue whose messages keep coming back dead."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from itertools import islice

from queues.browse.selection import Selection
from queues.browse.tracing import payload_of
from queues.errors import Conflict
from queues.model.message import Entry
from queues.operations.arrivals import read_arrivals

FEWEST, LATEST = 20, 200
"""It judges at least so many messages, and at most the latest so many that workers have reached."""
REMEMBERED = 50_000
EVERY = 0.2
ADVICE = "The rest are where they were. To go on regardless, turn off “Stop if they come back dead”."


class FailureGuard:
    """Workers take the messages in order, so the last to come back shows how many have had their turn."""

    def __init__(self, selection: Selection, depth: Callable[[], int]) -> None:
        self._selection, self._depth = selection, depth
        self._places: dict[str, int | None] = {}
        """By the identity and by the payload of each that was sent, how many went before. None if shared."""
        self._back: deque[int] = deque(maxlen=LATEST)
        self._sent = self._unsure_back = self._depth_before = 0
        self._baseline: int | None = None
        """The dead letters and those taken from them, together. Only arrivals raise it."""
        self._looked_at = 0.0

    def follow(self, part: int, entries: Sequence[Entry]) -> None:
        for entry, identity in zip(entries, self._selection.identities(part, entries), strict=True):
            for name in filter(None, (identity, payload_of(self._selection, part, entry))):
                self._places[name] = None if name in self._places else self._sent
            self._sent += 1
        if len(self._places) > 2 * REMEMBERED:
            self._places = dict(islice(self._places.items(), REMEMBERED, None))

    def check(self, changed: int) -> None:
        """Raises if most are coming back."""
        if time.monotonic() - self._looked_at < EVERY:
            return
        total = self._selection.length() + changed
        if self._baseline is None:
            self._depth_before = self._depth()
        elif total > self._baseline:
            self._count(total - self._baseline)
        self._baseline, self._looked_at = total, time.monotonic()
        if reason := self._by_identity() or self._by_count():
            raise Conflict(f"It stopped itself: {reason}. {ADVICE}")

    def _count(self, arrived: int) -> None:
        unsure = 0
        for each in reversed(read_arrivals(self._selection, arrived)):
            place = self._places.get(each.identity, self._places.get(each.payload or ""))
            if place is not None and place not in self._back:
                self._back.append(place)
            elif place is None:
                unsure += each.identity in self._places or (each.kept and each.identity.startswith("b"))
        self._unsure_back += min(unsure, arrived)

    def _by_identity(self) -> str | None:
        reached = max(self._back, default=-1) + 1
        judged = min(reached, LATEST)
        back = sum(place >= reached - judged for place in self._back)
        if 2 * back <= max(FEWEST, judged):
            return None
        return f"{back:,} of the {'first' if reached == judged else 'last'} {judged:,} came back dead"

    def _by_count(self) -> str | None:
        """A message that has no id of its own cannot be told from a new dead letter."""
        if 2 * min(self._unsure_back, self._sent) <= FEWEST:
            return None
        taken = self._sent - max(0, self._depth() - self._depth_before)
        if 2 * (self._unsure_back + len(self._back)) <= taken:
            return None
        return (
            f"{self._unsure_back:,} dead letters arrived while {self._sent:,} were requeued, "
            "and they have no ids that could show them to be others"
        )
