"""Takes a whole list or sorted set in one step, if it holds only what was counted."""

from dataclasses import asdict, replace

from queues.broker.batches import Removal
from queues.broker.progress import Progress
from queues.broker.readers.spans import ListSpan, ZsetSpan
from queues.broker.readers.zsets import ZsetReader
from queues.broker.requests import Fields
from queues.operations.plan import KeyRange
from queues.operations.steps.removal import FastPath
from queues.operations.steps.remover import Remover


class PurgePath(FastPath):
    """It tries once, before any other path has begun, and declines if messages may have arrived."""

    def __init__(self, remover: Remover) -> None:
        self._execution, self._plan, self._bin = remover.execution, remover.plan, remover.plan.bins[0]
        self._tried = False

    def step(self, progress: Progress, room: int) -> Progress | None:
        """The key is renamed or unlinked whatever its size, so `room` does not apply."""
        if progress.position or self._tried or self._plan.notes_removals:
            return None
        taken, self._tried = self._take(progress), True
        return taken

    def reset(self) -> None:
        self._tried = False

    def _take(self, progress: Progress) -> Progress | None:
        counted: Fields | None = None
        for key_range in self._plan.key_ranges:
            if (counted := self._as_counted(key_range)) is None:
                return None
        removal = Removal(self._bin, undoable=self._plan.undo is not None)
        trash = self._execution.trash.bare if self._plan.undo else None
        return self._execution.batches.take(replace(progress, finished=True), removal, counted, trash)

    def _as_counted(self, key_range: KeyRange) -> Fields | None:
        """Returns the fields by which the script checks that nothing has arrived, or None if it cannot."""
        span = key_range.span
        if isinstance(span, ListSpan):
            older, whole = key_range.older and asdict(key_range.older), span.tail and asdict(span)
            return {"count": span.count, "newest": key_range.newest, "older": older, "span": whole}
        assert isinstance(span, ZsetSpan)
        if not ZsetReader(self._execution.client, self._bin).covers(span):
            return None
        if self._plan.in_arrival_order:
            return {"count": span.count, "low": span.low.score, "high": span.high.score}
        return {"count": span.count, "writes": asdict(key_range.writes)} if key_range.writes else None
