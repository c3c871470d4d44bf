"""Moves the oldest elements of a list as they are, without bringing them here."""

from collections.abc import Sequence
from dataclasses import replace

from queues.broker.progress import Progress
from queues.broker.readers.lists import ListReader
from queues.broker.readers.spans import BATCH, ListSpan, fitting
from queues.layouts.shared.enqueue import place
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Bin
from queues.operations.manifest import Manifest
from queues.operations.steps.base import Execution
from queues.operations.steps.pick import REACH, PickSteps

OLDER, NEWEST = 1, 2
"""The progress's `leg` while it moves each part of the plan's one leg."""


class ShiftSteps(PickSteps):
    """Where the list is not as it was counted, what is left of its newest elements is picked."""

    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        (self._leg,) = self.plan.legs
        self._bin = self.plan.bins[self._leg.part]
        self._legs = (self._leg, self._leg, replace(self._leg, older=None))
        self._target = self.trash.bare if self.plan.undo else None
        if self.plan.target:
            self._target = self.plan.target.bin

    def _batch(self, progress: Progress, room: int) -> Progress:
        if progress.leg > NEWEST:
            return super()._batch(progress, room)
        if isinstance(progress.span, ListSpan):
            return self._shift(progress, progress.span, room)
        if not progress.leg:
            return replace(progress, leg=OLDER, span=self._leg.older)
        span = self._leg.span
        assert isinstance(span, ListSpan)
        if progress.leg == OLDER and self._leg.newest:
            count, length = sum(self._leg.newest.values()), max(0, span.length - progress.changed)
            return replace(progress, leg=NEWEST, span=replace(span, count=count, length=length))
        return self._finished(progress)

    def _shift(self, progress: Progress, span: ListSpan, room: int) -> Progress:
        reader = ListReader(self.client, self._bin)
        if self._tracing.follows(progress):
            entries = reader.read(span, min(room, BATCH)).entries
            self._tracing.expect(progress, self._leg.part, entries)
            room = max(1, len(entries))
        elif self._target is None:
            # What is dropped is not read, so the script cannot weigh it.
            room = fitting(span.size, room)
        counted = self._leg.newest if progress.leg == NEWEST else None
        removal, copy = self._removal(self._leg.part), self._copy.bin if self._copy else None
        if after := self.batches.shift(progress, removal, self._target, room, counted, copy):
            return after
        if progress.leg == NEWEST:
            return replace(progress, leg=NEWEST + 1, span=replace(span, reach=REACH))
        settled, guessed = reader.settle(span)
        return replace(progress, span=settled, lost_place=progress.lost_place or bool(settled and guessed))

    def _load_manifest(self, progress: Progress) -> Manifest:
        return Manifest.of(self.selection, self._legs[-1:])

    def _recording(self, bin: Bin) -> None:
        return None

    def _changes(self, bin: Bin, entries: Sequence[Entry]) -> list[Change]:
        if self._target is None:
            return [Change()] * len(entries)
        return place(self.client, self._target, [entry.value for entry in entries], front=False)
