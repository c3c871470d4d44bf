"""Takes scattered matches from a long dead list, by rotating the others from its head to its tail.

To remove each match where it stands takes time that grows with the square of the list. Here all work is at
the ends, and no other message ever leaves its key. However the operation ends, the rotation is completed.
"""

from dataclasses import replace

from queues.broker.progress import Progress
from queues.broker.readers.lists import ListReader
from queues.broker.readers.spans import ListSpan
from queues.operations.steps.base import Execution
from queues.operations.steps.pick import Picker
from queues.operations.steps.removal import FastPath


class RotatePath(FastPath):
    """It brings the unread part of the list to the head, and then declines, so a page is picked there."""

    def __init__(self, execution: Execution, picker: Picker) -> None:
        self._batches, self._bin, self._picker = execution.batches, execution.plan.bins[0], picker
        self._reader = rotating_reader(execution)

    def step(self, progress: Progress, room: int) -> Progress | None:
        span = progress.span
        if not (isinstance(span, ListSpan) and self._picker.is_between_pages):
            return None
        # The first batch begins the rotation, even with nothing to rotate yet.
        if progress.turn and not span.ahead:
            return None
        if after := self._batches.rotate(progress, self._bin):
            return after
        settled, _ = self._reader.settle(span)
        return replace(progress, span=settled) if settled else self._picker.restart(progress, 0)

    def wind_up(self, progress: Progress) -> Progress | None:
        return self._batches.rotate(progress, self._bin, finishing=True) if progress.turn else None


def rotating_reader(execution: Execution) -> ListReader:
    """Other readers wait for a rotation to end. This one is for the operation that rotates."""
    return ListReader(execution.client, replace(execution.plan.bins[0], may_rotate=False))
