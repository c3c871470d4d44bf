"""The next batch of a requeue, delete or trim."""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from queues.broker.batches import Batches, Progress, Trash, picks_per_batch
from queues.broker.bins import reader
from queues.broker.keys import own_key
from queues.broker.link import Link
from queues.broker.lists import ListReader
from queues.broker.spans import BATCH, ListSpan, Span, ZsetSpan, fitting
from queues.layouts import LAYOUTS
from queues.model import Bin, Change, End, Entry, Kind
from queues.operations.orders import Action
from queues.operations.planning import Plan


def trash_bins(plan: Plan, operation_id: str) -> tuple[Bin, Bin]:
    """Where an operation keeps what it removes: as it was in its bin, or as a list of records."""
    bin = plan.bins[0]
    bare = replace(bin, key=own_key(bin.key, operation_id, "trash"))
    return bare, Bin(own_key(bin.key, operation_id, "records"), Kind.LIST, End.LEFT)


def _let_the_second_pass(span: ZsetSpan) -> None:
    """With scores in whole seconds, a message that fails straight back could land inside the span.

    The score may also be an expiry, some whole days after the failure.
    """
    newest = float(span.high.score)
    ahead = (newest + 1 - time.time()) % 86400
    if newest.is_integer() and ahead <= 2 and span.count > fitting(span.size):
        time.sleep(ahead)


class Steps:
    """Each step is bounded, and may be repeated after any failure: progress is all its state."""

    def __init__(self, link: Link, plan: Plan, operation_id: str, trash_ttl: int) -> None:
        self.link, self.plan, self.layout = link, plan, LAYOUTS[plan.queue.layout]
        self.batches = Batches(link, operation_id, plan.bins[0].key)
        self._bare_trash, self._record_trash = trash_bins(plan, operation_id)
        self._trash_ttl = trash_ttl

    def next(self, progress: Progress) -> Progress:
        plan = self.plan
        if plan.refs:
            return self._refs(progress)
        if plan.whole and not progress.leg and (taken := self._take(progress)):
            return taken
        if progress.span is None:
            return self._next_leg(progress)
        part = plan.legs[progress.leg - 1].part
        if isinstance(progress.span, ListSpan) and self._shifts():
            return self._shift(progress, progress.span, plan.bins[part])
        return self._walk(progress, progress.span, part)

    def _next_leg(self, progress: Progress) -> Progress:
        if progress.leg < len(self.plan.legs):
            span = self.plan.legs[progress.leg].span
            if self.plan.action == Action.REQUEUE and isinstance(span, ZsetSpan):
                _let_the_second_pass(span)
            return replace(progress, leg=progress.leg + 1, span=span)
        return replace(
            progress, finished=True, gone=max(0, self.plan.total - progress.changed - progress.refused)
        )

    def _trash(self, bin: Bin) -> Trash | None:
        return Trash(bin.key, self._trash_ttl) if self.plan.trash else None

    def _take(self, progress: Progress) -> Progress | None:
        span = self.plan.legs[0].span if self.plan.legs else None
        return self.batches.take(
            replace(progress, finished=True), self.plan.bins[0], span, self._trash(self._bare_trash)
        )

    def _shifts(self) -> bool:
        """Whether list elements can move as they are, without coming here first."""
        plan = self.plan
        if plan.action == Action.REQUEUE:
            return self.layout.bare and not plan.backward and plan.target.kind is Kind.LIST
        return self.layout.bare and not plan.backward and len(plan.bins) == 1

    def _shift(self, progress: Progress, span: ListSpan, bin: Bin) -> Progress:
        trash = self._trash(self._bare_trash)
        target = (
            self.plan.target if self.plan.action == Action.REQUEUE else self._bare_trash if trash else None
        )
        moved = self.batches.shift(progress, bin, BATCH if target else fitting(span.size), target, trash)
        return moved or replace(progress, span=ListReader(self.link, bin).settle(span))

    def _walk(self, progress: Progress, span: Span, part: int) -> Progress:
        bin = self.plan.bins[part]
        page = reader(self.link, bin).read(span, backward=self.plan.backward)
        if not page.entries:
            return replace(progress, span=page.rest(0, 0))
        entries = page.entries[: picks_per_batch(bin, page.entries[0])]
        after = replace(progress, span=page.rest(len(entries), len(entries)))
        return self._apply(after, part, entries, span.size) or progress

    def _refs(self, progress: Progress) -> Progress:
        waiting = self.plan.refs[progress.handled :]
        if not waiting:
            return replace(progress, finished=True)
        first = waiting[0]
        bin = self.plan.bins[first.part]
        source = reader(self.link, bin)
        _, size = source.measure()
        # One batch reads the whole stretch of a list between its messages, so they must be close.
        reach = fitting(size) if bin.kind is Kind.LIST else 2**40
        refs = list(
            takewhile(lambda ref: ref.part == first.part and abs(ref.index - first.index) < reach, waiting)
        )
        found = source.find(refs[: fitting(size)])
        entries: list[Entry] = []
        gone = 0
        for ref in refs[: fitting(size)]:
            if (entry := found.get(ref)) is None:
                gone += 1
            elif entries and (
                abs(entry.index - entries[0].index) >= reach or len(entries) >= picks_per_batch(bin, entry)
            ):
                break
            else:
                entries.append(entry)
        after = replace(progress, gone=progress.gone + gone)
        return (self._apply(after, first.part, entries, size) or progress) if entries else after

    def _apply(self, after: Progress, part: int, entries: Sequence[Entry], size: int) -> Progress | None:
        plan, bin = self.plan, self.plan.bins[part]
        if plan.action == Action.REQUEUE:
            changes = self.layout.requeue(self.link, plan.queue, bin, entries, plan.front)
        else:
            changes = [Change()] * len(entries)
        return self.batches.apply(
            after,
            bin,
            list(zip(entries, changes, strict=True)),
            size=size,
            part=part,
            trash=self._trash(self._record_trash),
            backward=plan.backward,
            freeing=plan.action != Action.REQUEUE and not plan.trash,
        )
