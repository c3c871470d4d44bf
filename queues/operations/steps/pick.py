"""The next batch of an action that takes messages out of their bin."""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from queues.broker.batches import Progress, Trash, picks_per_batch
from queues.broker.keys import aside_of
from queues.broker.preflight import REPLACE
from queues.broker.readers.lists import ListReader
from queues.broker.readers.spans import BATCH, ListSpan, Span, ZsetSpan, fitting
from queues.layouts import LAYOUTS
from queues.layouts.base import Intent
from queues.layouts.shared.enqueue import add_member, place
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Bin, Kind, State
from queues.operations.order import Action
from queues.operations.plan import COSTLY, Leg
from queues.operations.planner import count_on, select
from queues.operations.refailures import Follower
from queues.operations.steps.base import TRASH_GRACE, Execution, Steps, trash_bins
from queues.operations.throttle import Throttle
from queues.operations.uploads import stored_lines


class MovingSteps(Steps):
    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self._layout, self._selection = LAYOUTS[self.plan.queue.layout], select(execution.catalog, self.plan)
        self._bare_trash, self._record_trash = trash_bins(self.plan, execution.operation.id)
        self._throttle = Throttle(self.client, self.plan)
        self._follower = Follower(execution.store.scratch, execution.operation.id, self._selection)

    def next(self, progress: Progress) -> Progress:
        plan = self.plan
        if plan.tally or (not progress.batch and self._should_sift()):
            # The driver saves a changed plan before the next step, and so before anything is written.
            self.plan = count_on(self._selection, plan, 0.2) if plan.tally else replace(plan, sift=True)
            self.note = "Counting what matches." if self.plan.tally else None
            return progress
        if plan.whole and not progress.leg and (taken := self._take(progress)):
            return taken
        if (plan.refs or self._selection.filtered) and progress.handled >= plan.total:
            return replace(progress, finished=True)
        if not plan.refs and progress.span is None:
            return self._next_leg(progress)
        room, self.note = min(self._throttle.room(), self._layout.batch), self._throttle.note
        after = self._batch(progress, room) if room else progress
        self._throttle.spend(after.changed - progress.changed)
        return after

    def wind_up(self, progress: Progress) -> Progress | None:
        self._follower.save()
        aside = aside_of(self.plan.bins[0])
        if not self.plan.sift or not self.client.call("EXISTS", aside.key):
            return None
        return self.batches.join(progress, aside, self.plan.bins[0], counts=False)

    def _batch(self, progress: Progress, room: int) -> Progress:
        if progress.span is None:
            return self._refs(progress, room)
        part = self._legs()[progress.leg - 1].part
        if isinstance(progress.span, ListSpan) and self._shifts(progress):
            return self._shift(progress, progress.span, self.plan.bins[part], room)
        return self._walk(progress, progress.span, part, room)

    def _legs(self) -> Sequence[Leg]:
        return self.plan.legs[:: -1 if self.plan.backward else 1]

    def _next_leg(self, progress: Progress) -> Progress:
        if progress.leg < len(self.plan.legs):
            span = self._legs()[progress.leg].span
            if self.plan.action == Action.REQUEUE and isinstance(span, ZsetSpan):
                _let_the_second_pass(span)
            return replace(progress, leg=progress.leg + 1, span=span)
        return replace(
            progress, finished=True, gone=max(0, self.plan.total - progress.changed - progress.refused)
        )

    def _should_sift(self) -> bool:
        """Only dead letters: nobody consumes them in order, so some may be out of their list for seconds."""
        plan = self.plan
        if plan.sift or plan.backward or plan.rate or plan.max_depth or not self._selection.filtered:
            return False
        if (
            not self._layout.bare
            or plan.state is not State.DEAD
            or [bin.kind for bin in plan.bins] != [Kind.LIST]
        ):
            return False
        running = (
            self.execution.store.operations.recent(2, queue_id=plan.queue.id, status="running")
            if plan.total * plan.scope >= COSTLY
            else []
        )
        return len(running) == 1

    def _trash(self, bin: Bin) -> Trash | None:
        return (
            Trash(bin.key, int(self.execution.catalog.settings.undo_window) + TRASH_GRACE)
            if self.plan.trash
            else None
        )

    def _take(self, progress: Progress) -> Progress | None:
        span = self.plan.legs[0].span if self.plan.legs else None
        return self.batches.take(
            replace(progress, finished=True), self.plan.bins[0], span, self._trash(self._bare_trash)
        )

    def _shifts(self, progress: Progress) -> bool:
        """Whether list elements can move as they are, without coming here first."""
        plan = self.plan
        if (
            not self._layout.bare
            or plan.backward
            or self.batches.crosses_slots
            or self._selection.filtered
            or self._follower.wants(plan, progress)
        ):
            return False
        return plan.target.bin.kind is Kind.LIST if plan.target else len(plan.bins) == 1

    def _shift(self, progress: Progress, span: ListSpan, bin: Bin, room: int) -> Progress:
        trash = self._trash(self._bare_trash)
        target = self.plan.target.bin if self.plan.target else self._bare_trash if trash else None
        moved = self.batches.shift(progress, bin, room if target else fitting(span.size, room), target, trash)
        return moved or replace(progress, span=ListReader(self.client, bin).settle(span))

    def _walk(self, progress: Progress, span: Span, part: int, room: int) -> Progress:
        plan, bin, filtered = self.plan, self.plan.bins[part], self._selection.filtered
        room = min(room, plan.total - progress.handled) if filtered else room
        count = (
            min(BATCH, 50 + 10 * room)
            if filtered and (plan.rate or plan.max_depth)
            else BATCH
            if filtered
            else room
        )
        stretch = self._selection.read(
            part, span, count, backward=plan.backward, bodies=False, weigh=plan.trash
        )
        page, picks = stretch.page, stretch.picks
        if picks and not plan.sift:
            room = min(room, picks_per_batch(bin, page.entry(picks[0])))
        # Going backward, the next element is the anchor. A match is the least likely to be removed by others.
        visited = picks[room] if len(picks) > room else len(page.values)
        entries = [page.entry(at) for at in picks[:room]]
        sweep = page.entry(visited - 1) if plan.sift and visited else None
        after = replace(progress, span=page.rest(visited, visited if sweep else len(entries)))
        return (
            (self._apply(after, part, entries, span.size, sweep) or progress) if entries or sweep else after
        )

    def _refs(self, progress: Progress, room: int) -> Progress:
        waiting = self.plan.refs[progress.handled :]
        first = waiting[0]
        bin = self.plan.bins[first.part]
        source = self._selection.reader(first.part)
        _, size = source.measure()
        # One batch reads the whole stretch of a list between its messages, so they must be close.
        reach = fitting(size) if bin.kind is Kind.LIST else 2**40
        near = takewhile(lambda ref: ref.part == first.part and abs(ref.index - first.index) < reach, waiting)
        refs = list(near)[: fitting(size, room)]
        found = source.find(refs)
        entries: list[Entry] = []
        gone = 0
        for ref in refs:
            if (entry := found.get(ref)) is None or not self._selection.own(first.part, entry):
                gone += 1
            elif entries and (
                abs(entry.index - entries[0].index) >= reach or len(entries) >= picks_per_batch(bin, entry)
            ):
                break
            else:
                entries.append(entry)
        after = replace(progress, gone=progress.gone + gone)
        return (self._apply(after, first.part, entries, size) or progress) if entries else after

    def _apply(
        self, after: Progress, part: int, entries: Sequence[Entry], size: int, sweep: Entry | None = None
    ) -> Progress | None:
        plan, bin = self.plan, self.plan.bins[part]
        if self._follower.wants(plan, after):
            self._follower.follow(part, entries)
        return self.batches.apply(
            after,
            bin,
            list(zip(entries, self._changes(bin, entries), strict=True)),
            size=size,
            part=part,
            trash=self._trash(self._record_trash),
            backward=plan.backward,
            freeing=not plan.target and not plan.trash,
            sweep=sweep,
        )

    def _changes(self, bin: Bin, entries: Sequence[Entry]) -> list[Change]:
        plan = self.plan
        target = plan.target.bin if plan.target else None
        intent = Intent(
            self.client, plan.queue, plan.state, bin, plan.front, target, plan.consumer, plan.idle
        )
        layout = self._layout
        verbs = {Action.REQUEUE: layout.requeue, Action.MOVE: layout.move, Action.CLAIM: layout.claim}
        if plan.action != Action.EDIT or plan.target is None:
            return verbs.get(Action(plan.action), layout.delete)(intent, entries) if entries else []
        body = stored_lines(self.execution.store.scratch, plan.upload, 0)[0].body
        if plan.state is not State.WAITING or plan.front:
            return place(self.client, plan.target.bin, [body], plan.front)
        if bin.kind is Kind.LIST:
            return [Change(((REPLACE, bin.key, body),), stays=True)]
        return [add_member(bin, body, entries[0].score or "0")]


def _let_the_second_pass(span: ZsetSpan) -> None:
    """With scores in whole seconds, a message that fails straight back could land inside the span.

    The score may also be an expiry, some whole days after the failure.
    """
    newest = float(span.high.score)
    ahead = (newest + 1 - time.time()) % 86400
    if newest.is_integer() and ahead <= 2 and span.count > fitting(span.size):
        time.sleep(ahead)
