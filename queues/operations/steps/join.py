"""Puts back a list or a sorted set that went to the trash as it was."""

from dataclasses import replace

from queues.broker.batches import Removal
from queues.broker.progress import Progress
from queues.errors import EndUnknown
from queues.layouts.shared.enqueue import add_member
from queues.model.queue import Kind
from queues.operations.steps.undoing import UndoSteps


class JoinSteps(UndoSteps):
    def next(self, progress: Progress) -> Progress:
        bin, trash = self.plan.bins[0], self.trash.bare
        if progress.position:
            return self._merge(progress) if progress.span else self._finished(progress)
        if not self.client.call("EXISTS", trash.key):
            return self._finished(progress)
        if joined := self.batches.join(progress, trash, bin):
            return joined
        if bin.kind is Kind.LIST:
            raise EndUnknown(self.plan.queue)
        return self._merge(progress)

    def _merge(self, progress: Progress) -> Progress:
        """Puts a sorted set back member by member, since others have arrived in it."""
        page, entries = self._next_page(progress, self.trash.bare, backward=False)
        after = replace(progress, position=1, span=page.rest(len(entries), len(entries)))
        changes = [add_member(self.plan.bins[0], entry.value, entry.score or "0") for entry in entries]
        return self.batches.apply(after, Removal(self.trash.bare, private=True), entries, changes) or progress
