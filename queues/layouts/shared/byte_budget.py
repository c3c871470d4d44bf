"""Keeping a page of jobs, and so the script that acts on it, within a batch's bytes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from queues.broker.readers.base import Page, Reader
from queues.broker.readers.spans import BATCH, Span, fit_in_budget
from queues.model.message import Entry, Ref

Weigh = Callable[[Sequence[bytes]], Iterable[int]]
"""The bytes of the job that each element is, or stands for."""


def within_budget(page: Page[Span], weigh: Weigh) -> Page[Span]:
    """Cuts a page to the jobs that fit in a batch, and keeps at least one."""
    return replace(page, values=page.values[: fit_in_budget(weigh(page.values)) or None])


class BudgetedReader(Reader[Span]):
    """Bounds pages by each job's real size. A bin's own reader knows only its average element."""

    def __init__(self, inner: Reader[Span], weigh: Weigh, body_size: Callable[[], int] = lambda: 0) -> None:
        """`body_size` is the average of what a job keeps outside the bin."""
        super().__init__(inner.client, inner.bin)
        self._inner, self._weigh, self._body_size = inner, weigh, body_size

    def read(self, span: Span, count: int = BATCH, *, backward: bool = False) -> Page[Span]:
        return within_budget(self._inner.read(span, count, backward=backward), self._weigh)

    def measure(self) -> tuple[int, int]:
        length, size = self._inner.measure()
        return length, size + self._body_size()

    def open(self, *, skip: int = 0) -> Span | None:
        return self._inner.open(skip=skip)

    def check(self, span: Span | None) -> None:
        self._inner.check(span)

    def find(self, refs: Sequence[Ref], *, thorough: bool = True) -> dict[Ref, Entry]:
        """A search for refs reads no bodies, so it needs no weighing."""
        return self._inner.find(refs, thorough=thorough)
