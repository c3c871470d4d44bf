"""Takes scattered matches from a long dead list, by rotating the others from its head to its tail.

To remove each match where it stands takes time that grows with the square of the list. Here all work is at
the ends, and no other message ever leaves its key. However the operation ends, the turn is finished.
"""

from dataclasses import replace

from queues.broker.progress import Progress
from queues.broker.readers.lists import ListReader
from queues.broker.readers.spans import ListSpan
from queues.operations.steps.base import Execution
from queues.operations.steps.pick import PickSteps


class RotateSteps(PickSteps):
    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self._bin = self.plan.bins[0]

    def wind_up(self, progress: Progress) -> Progress | None:
        super().wind_up(progress)
        return self.batches.rotate(progress, self._bin, finishing=True) if progress.turn else None

    def _batch(self, progress: Progress, room: int) -> Progress:
        span = progress.span
        if not isinstance(span, ListSpan) or self._open or self._manifest is None:
            return super()._batch(progress, room)
        # The first batch takes the turn, even with nothing to rotate yet.
        if progress.turn and not span.ahead:
            return super()._batch(progress, room)
        if after := self.batches.rotate(progress, self._bin):
            return after
        settled, _ = self._reader(0).settle(span)
        return replace(progress, span=settled) if settled else self._restart(progress, 0)

    def _reader(self, part: int) -> ListReader:  # type: ignore[override]
        """It need not wait for its own turn."""
        return ListReader(self.client, replace(self._bin, may_rotate=False))
