"""Takes a whole list or sorted set in one step, if it holds only what was counted."""

from dataclasses import asdict, replace

from queues.broker.batches import Removal
from queues.broker.progress import Progress
from queues.broker.readers.spans import ListSpan, ZsetSpan
from queues.broker.readers.zsets import ZsetReader
from queues.broker.requests import Fields
from queues.model.queue import Kind
from queues.operations.plan import KeyRange
from queues.operations.steps.base import Execution, Steps
from queues.operations.steps.pick import PickSteps
from queues.operations.steps.shift import ShiftSteps


class PurgeSteps(Steps):
    """Beside arrivals it goes batch by batch, as any other delete does."""

    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self._bin = self.plan.bins[0]
        shifts = self._bin.kind is Kind.LIST and self.plan.legs
        self._in_batches = ShiftSteps(execution) if shifts else PickSteps(execution)
        self._tried = False

    def next(self, progress: Progress) -> Progress:
        if not (progress.leg or self._tried or self.plan.notes_removals):
            taken, self._tried = self._take(progress), True
            if taken:
                return taken
        return self._in_batches.next(progress)

    def wind_up(self, progress: Progress) -> Progress | None:
        return self._in_batches.wind_up(progress)

    def reset(self) -> None:
        self._tried = False
        self._in_batches.reset()

    def _take(self, progress: Progress) -> Progress | None:
        bounds: Fields | None = None
        for leg in self.plan.legs:
            if (bounds := self._bounds(leg)) is None:
                return None
        removal = Removal(self._bin, undoable=self.plan.undo is not None)
        trash = self.trash.bare if self.plan.undo else None
        return self.batches.take(replace(progress, finished=True), removal, bounds, trash)

    def _bounds(self, leg: KeyRange) -> Fields | None:
        """How the script is to tell that nothing has arrived. None if it cannot."""
        span = leg.span
        if isinstance(span, ListSpan):
            older, whole = leg.older and asdict(leg.older), span.tail and asdict(span)
            return {"count": span.count, "newest": leg.newest, "older": older, "span": whole}
        assert isinstance(span, ZsetSpan)
        if not ZsetReader(self.client, self._bin).covers(span):
            return None
        if self.plan.in_arrival_order:
            return {"count": span.count, "low": span.low.score, "high": span.high.score}
        return {"count": span.count, "writes": asdict(leg.writes)} if leg.writes else None
