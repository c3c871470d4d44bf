"""Moves the oldest elements of a list as they are, without bringing them out of Redis."""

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
from queues.operations.steps.pick import REACH, Picker
from queues.operations.steps.removal import FastPath
from queues.operations.steps.remover import Remover


class BareRemover(Remover):
    """It puts what it deletes in the trash as it is, since the shift script writes no records."""

    @property
    def target(self) -> Bin | None:
        if self.plan.target:
            return self.plan.target.bin
        return self.execution.trash.bare if self.plan.undo else None

    def recording(self, bin: Bin) -> None:
        return None

    def _changes(self, bin: Bin, entries: Sequence[Entry]) -> list[Change]:
        if self.target is None:
            return [Change()] * len(entries)
        return place(self.execution.client, self.target, [entry.value for entry in entries], front=False)


class ShiftPath(FastPath):
    """It works through two key ranges: the plan's older messages, and then its newest.

    The script checks the newest by their digests. If they are not as counted, the rest of them are picked.
    """

    def __init__(self, remover: BareRemover) -> None:
        self._remover, self._plan = remover, remover.plan
        (self._whole,) = self._plan.key_ranges
        self._key_ranges = (replace(self._whole, newest={}), replace(self._whole, older=None))
        self._reader = ListReader(remover.execution.client, self._plan.bins[self._whole.part])

    def picker(self) -> Picker:
        """Returns the general path that goes on where this one declines."""
        selection, newest = self._remover.selection, self._key_ranges[1:]
        return Picker(self._remover, self._key_ranges, manifest=lambda _: Manifest.of(selection, newest))

    def step(self, progress: Progress, room: int) -> Progress | None:
        if progress.position > len(self._key_ranges):
            # A receipt of release 0.2.0 has a third position in place of `picking`.
            return replace(progress, position=len(self._key_ranges), picking=True)
        if progress.picking:
            return None
        if isinstance(progress.span, ListSpan):
            return self._shift(progress, progress.span, room)
        return self._open_next_key_range(progress)

    def _open_next_key_range(self, progress: Progress) -> Progress:
        if progress.position == 0:
            return replace(progress, position=1, span=self._whole.older)
        span, count = self._whole.span, sum(self._whole.newest.values())
        assert isinstance(span, ListSpan)
        if progress.position == 1 and self._whole.newest:
            length = max(0, span.length - progress.changed)
            return replace(progress, position=2, span=replace(span, count=count, length=length))
        return self._plan.finished(progress)

    def _shift(self, progress: Progress, span: ListSpan, room: int) -> Progress:
        remover, part, noted = self._remover, self._whole.part, None
        if remover.tracing.follows(progress):
            page = self._reader.read(span, min(room, BATCH))
            remover.tracing.expect(progress, part, page.entries)
            left = page.rest(0, 0)
            room, noted = max(1, len(page.values)), left.count if left else None
        elif remover.target is None:
            # What is dropped is not read, so the script cannot weigh it.
            room = fitting(span.size, room)
        digests = self._key_ranges[progress.position - 1].newest or None
        copy, batches = remover.copy.bin if remover.copy else None, remover.execution.batches
        after = batches.shift(progress, remover.removal(part), remover.target, room, digests, copy, noted)
        if after:
            return after
        if digests:
            return replace(progress, picking=True, span=replace(span, reach=REACH))
        settled, guessed = self._reader.settle(span)
        return replace(progress, span=settled, lost_place=progress.lost_place or bool(settled and guessed))
