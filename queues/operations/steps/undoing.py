"""What the strategies of an undo have in common."""

from dataclasses import replace

from queues.broker.progress import Progress
from queues.broker.readers.base import Page
from queues.broker.readers.bins import reader
from queues.broker.readers.spans import BATCH, Span, fit_in_budget
from queues.errors import Conflict
from queues.model.message import Entry
from queues.model.queue import Bin
from queues.operations.steps.base import Steps


class UndoSteps(Steps):
    _page_size = BATCH

    def _next_page(self, progress: Progress, trash: Bin, backward: bool) -> tuple[Page[Span], list[Entry]]:
        """The next records, as many as one batch holds."""
        page = reader(self.client, trash).read(
            progress.span or self.plan.key_ranges[0].span, self._page_size, backward=backward
        )
        entries = page.entries[: self.layout.batch]
        return page, entries[: fit_in_budget(len(entry.value) for entry in entries)]

    def _finished(self, progress: Progress) -> Progress:
        if missing := self.plan.total - progress.handled:
            raise Conflict(f"Redis no longer holds the trash, so {missing:,} messages could not be restored.")
        return replace(progress, finished=True)

    def _expiries(self, progress: Progress) -> dict[bytes, int]:
        restored = self.plan.ttls.items() if progress.changed else ()
        return super()._expiries(progress) | {self.plan.bins[part].key: seconds for part, seconds in restored}
