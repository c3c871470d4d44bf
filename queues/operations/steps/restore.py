"""Puts the trash's records back: at the front of a list, by score in a sorted set, at the end of a stream."""

from dataclasses import replace
from itertools import takewhile

from queues.broker.batches import Restoration
from queues.broker.progress import Progress
from queues.broker.readers.spans import fit_in_budget
from queues.broker.trash import Record
from queues.layouts.capabilities import Pauses
from queues.layouts.shared.enqueue import add_member, push
from queues.model.change import Change, Guard
from queues.model.queue import Bin, Kind
from queues.operations.steps.undoing import UndoSteps

ID_TAKEN = "a new job has taken its id"


class RestoreSteps(UndoSteps):
    def next(self, progress: Progress) -> Progress:
        if progress.position and progress.span is None:
            return self._finished(progress)
        page, entries = self._next_page(
            progress, self.trash.records, self._newest_first() != self.plan.mirrored
        )
        if not entries:
            return replace(progress, position=1, span=page.rest(0, 0))
        records = [Record.unpack(entry.value) for entry in entries]
        records = list(takewhile(lambda record: record.part == records[0].part, records))
        records = records[: fit_in_budget(record.expanded for record in records)]
        bin, guards = self.plan.bins[records[0].part], tuple[Guard, ...]()
        if isinstance(self.layout, Pauses):
            bin, guards = self.layout.undo_target(self.client, self.plan.queue, bin)
        items = [
            Restoration(entry, _with_its_keys(self._change(bin, record), record, guards))
            for entry, record in zip(entries, records, strict=False)
        ]
        items, after = self._arranged(bin, items, records, progress)
        after = replace(after, position=1, span=page.rest(len(items), len(items)))
        if (done := self.batches.restore(after, self.trash.records, bin, items)) is None:
            return progress
        return replace(done, span=page.rest(len(items), len(items) - (done.refused - progress.refused)))

    def _newest_first(self) -> bool:
        """What goes to the front of a list must go newest first."""
        return self.plan.bins[0].kind is not Kind.STREAM

    def _change(self, bin: Bin, record: Record) -> Change:
        if bin.kind is Kind.ZSET:
            return add_member(bin, record.value, record.score or "0")
        return Change((push(bin, record.value, front=True),)) if bin.kind is Kind.LIST else Change()

    def _arranged(
        self, bin: Bin, items: list[Restoration], records: list[Record], progress: Progress
    ) -> tuple[list[Restoration], Progress]:
        """The items of this batch, and the progress that follows."""
        return items, progress


def _with_its_keys(change: Change, record: Record, guards: tuple[Guard, ...]) -> Change:
    free = (Guard(("EXISTS", key), 0, ID_TAKEN) for key, _, _ in record.dumps)
    revivals = (("RESTORE", *dump) for dump in record.dumps)
    return Change(
        (*change.writes, *revivals, *record.restore), (*free, *change.guards, *record.guards, *guards)
    )
