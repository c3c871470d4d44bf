"""Takes messages that were named one by one."""

from dataclasses import replace
from itertools import compress, takewhile

from queues.broker.progress import Progress
from queues.broker.readers.spans import BATCH, fitting
from queues.model.message import Entry, Ref
from queues.model.queue import End, Kind
from queues.operations.steps.removing import RemovingSteps


class RefsSteps(RemovingSteps):
    def _batch(self, progress: Progress, room: int) -> Progress:
        waiting = self.plan.refs[progress.handled :]
        part = waiting[0].part
        source = self.selection.reader(part)
        most = fitting(source.measure()[1], min(room, self.layout.batch))
        refs = list(takewhile(lambda ref: ref.part == part, waiting[:most]))
        if self.plan.bins[part].may_rotate and not self.plan.backward:
            refs = [self._nearer_the_head(ref, progress.changed) for ref in refs]
        found = {ref: entry for ref, entry in source.find(refs).items() if self.selection.own(part, entry)}
        if self.plan.filter.held_for and self.plan.bins[part].kind is Kind.LIST:
            # A ref also fits an equal message that has taken the place of the one that was held.
            found = dict(compress(found.items(), self.selection.still_held(part, list(found.values()))))
        present = [ref for ref in refs if ref in found]
        if not present:
            return replace(progress, gone=progress.gone + len(refs))
        entries = self._one_batch(part, self._close_together(part, [found[ref] for ref in present]))
        covered = refs.index(present[len(entries)]) if len(entries) < len(present) else len(refs)
        after = replace(progress, gone=progress.gone + covered - len(entries))
        return self._apply(after, part, entries) or progress

    def _nearer_the_head(self, ref: Ref, removed: int) -> Ref:
        """Earlier batches have removed so many ahead of it. A new dead letter must not pass for it."""
        index = ref.index if self.plan.bins[ref.part].head is End.RIGHT else ref.index - removed
        return replace(ref, index=index, length=ref.length - removed)

    def _close_together(self, part: int, entries: list[Entry]) -> list[Entry]:
        """What a batch costs in a list is judged by its first element."""
        if self.plan.bins[part].kind is not Kind.LIST:
            return entries
        return list(takewhile(lambda entry: abs(entry.index - entries[0].index) < 5 * BATCH, entries))
