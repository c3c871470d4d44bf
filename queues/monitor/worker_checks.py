"""Asking layouts which workers have gone. That takes round trips for each queue, so queues take turns."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf

from queues.broker.client import Client
from queues.errors import Refused, Unreachable
from queues.layouts import LAYOUTS
from queues.layouts.capabilities import HasWorkers
from queues.loops import logging_failure
from queues.model.queue import Queue, State
from queues.model.sample import QueueStats

EVERY = 5
"""Polls between two checks of a queue in which nothing hints at a worker's death."""
MOST_ROUTINE, MOST_URGENT = 2, 20
"""Queues that are checked in one poll."""
WATCHED_FOR = 600
"""Seconds after the count of workers has fallen. A heartbeat may take minutes to go stale."""


@dataclass(slots=True)
class WorkerCheck:
    """What was last found of one queue's workers."""

    gone: int = 0
    stranded: int = 0
    checked_in: float = -inf
    """The number of the poll."""
    fell_at: float = -inf
    urgent: bool = True
    _workers: int | None = None

    def is_due(self, stats: QueueStats, poll: int, now: float) -> bool:
        """Takes note of new stats, and tells whether the queue's workers should be checked in this poll."""
        layout, active = LAYOUTS[stats.layout], stats.counts.get(State.ACTIVE, 0)
        # Hand-made workers leave no sign of life, so none is ever known to have gone.
        if stats.error or not isinstance(layout, HasWorkers) or (stats.workers is None and not layout.by_id):
            return False
        before, self._workers = self._workers, stats.workers
        if before is not None and (stats.workers or 0) < before:
            self.fell_at, self.urgent = now, True
        if active < self.stranded:
            self.stranded, self.urgent = active, True
        if not (active or self.gone or now - self.fell_at < WATCHED_FOR):
            return False
        return self.urgent or poll - self.checked_in >= EVERY

    def run(self, client: Client, queue: Queue, poll: int) -> None:
        """If the workers cannot be read, what was last found stands."""
        layout = LAYOUTS[queue.layout]
        assert isinstance(layout, HasWorkers)
        self.checked_in, self.urgent = poll, False
        with logging_failure(f"listing the workers of {queue.name!r}"), suppress(Refused, Unreachable):
            workers = layout.workers(client, queue, ())
            self.gone = sum(each.alive is False for each in workers)
            self.stranded = sum(each.stranded for each in workers)


def with_gone_workers(
    client: Client, queues: Sequence[tuple[Queue, QueueStats, WorkerCheck]], poll: int, now: float
) -> list[QueueStats]:
    """Returns the stats, each with its count of gone workers and stranded jobs."""
    due = [(queue, check) for queue, stats, check in queues if check.is_due(stats, poll, now)]
    due.sort(key=lambda each: each[1].checked_in)
    urgent = [each for each in due if each[1].urgent][:MOST_URGENT]
    routine = [each for each in due if not each[1].urgent][:MOST_ROUTINE]
    for queue, check in (*urgent, *routine):
        check.run(client, queue, poll)
    return [
        replace(stats, gone=check.gone, stranded=check.stranded)
        if (check.gone or check.stranded) and isinstance(LAYOUTS[stats.layout], HasWorkers)
        else stats
        for _, stats, check in queues
    ]
