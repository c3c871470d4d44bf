"""What the strategies that take messages out of a bin have in common."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from queues.broker.batches import Removal, picks_per_batch
from queues.broker.progress import Progress
from queues.broker.readers.spans import fit_in_budget
from queues.broker.requests import Floor
from queues.broker.trash import Recording
from queues.layouts.base import Intent
from queues.model.change import Change
from queues.model.keys import digest
from queues.model.message import Entry
from queues.model.queue import Bin, Kind
from queues.operations.changes import changes_of, intent_of
from queues.operations.copies import Copy
from queues.operations.manifest import Manifest
from queues.operations.plan import Strategy
from queues.operations.steps.base import Execution, Steps
from queues.operations.steps.tracing import Tracing
from queues.operations.throttle import Throttle


class RemovingSteps(Steps):
    def __init__(self, execution: Execution) -> None:
        super().__init__(execution)
        self.selection = self.plan.selection(execution.catalog)
        self._throttle = Throttle(self.client, self.plan)
        self._tracing = Tracing(execution, self.selection, self._throttle)
        self._copy = Copy(self.plan.bins, execution.operation.id) if self.plan.keeps_copy else None
        self._repeated_ids: Manifest | None = None

    def reset(self) -> None:
        self._repeated_ids = None
        self._tracing.reset()

    def next(self, progress: Progress) -> Progress:
        self._tracing.settle(progress)
        left = self.plan.total - progress.handled
        if left <= 0 or progress.at_floor:
            return self._finished(progress)
        # A message that the confirmation did not count may have become free to move since.
        if (confirmed := self.plan.moving - progress.changed) <= 0:
            return self._finished(self.plan.forecast.with_the_rest(progress, left))
        self._tracing.check(progress)
        room, self.note = min(self._throttle.room(), left, confirmed), self._throttle.note
        after = self._batch(progress, room) if room else progress
        self._throttle.spend(after.changed - progress.changed)
        return after

    def wind_up(self, progress: Progress) -> Progress | None:
        self._tracing.settle(progress)
        return None

    @abstractmethod
    def _batch(self, progress: Progress, room: int) -> Progress:
        """One step, which handles at most `room` messages."""

    def _removal(self, part: int) -> Removal:
        plan, floor = self.plan, None
        if plan.keep is not None:
            floor = Floor(plan.keep, plan.bins, next((leg.depth for leg in plan.legs if leg.part == part), 0))
        return Removal(plan.bins[part], part, plan.undo is not None, floor)

    def _one_batch(
        self, part: int, entries: Sequence[Entry], neighbours: Sequence[int] = ()
    ) -> Sequence[Entry]:
        """The first entries that one script can afford, with the bytes of `neighbours` beside each."""
        plan, bin = self.plan, self.plan.bins[part]
        entries = entries[: min(self.layout.batch, picks_per_batch(bin, entries[0]))]
        values, jobs = [entry.value for entry in entries], []
        # A script touches the data of a job that has an id only to put it in the trash.
        if plan.undo or not self.layout.by_id:
            jobs = self.layout.body_sizes(self.client, plan.queue, bin, values)
        sizes = zip_longest(map(len, values), jobs, neighbours[: len(values)], fillvalue=0)
        return entries[: fit_in_budget(map(sum, sizes))]

    def _apply(self, after: Progress, part: int, entries: Sequence[Entry]) -> Progress | None:
        plan = self.plan
        self._tracing.expect(after, part, entries)
        bin, changes = plan.bins[part], self._changes(plan.bins[part], entries)
        if copy := self._copy:
            changes = [
                replace(change, writes=(*change.writes, copy.write(part, entry)))
                for entry, change in zip(entries, changes, strict=True)
            ]
        counts_copies = self.layout.repeats_ids and bin.kind is Kind.LIST and not plan.target
        done = self.batches.apply(
            after,
            self._removal(part),
            entries,
            self._sparing_shared_data(part, entries, changes) if counts_copies else changes,
            trash=self._recording(bin),
            freeing=not plan.target and not plan.undo,
        )
        if done and self._repeated_ids:
            for entry in entries:
                self._repeated_ids.add(digest(entry.value), -1)
        return done

    def _sparing_shared_data(
        self, part: int, entries: Sequence[Entry], changes: list[Change]
    ) -> list[Change]:
        """A job's data goes only with the last copy of its id."""
        if self._repeated_ids is None:
            self._repeated_ids, source = Manifest(), self.selection.reader(part)
            for entry in source.walk(source.open()):
                self._repeated_ids.add(digest(entry.value), 1)
        taken: Counter[str] = Counter()
        spared = []
        for entry, change in zip(entries, changes, strict=True):
            taken[name := digest(entry.value)] += 1
            last = self._repeated_ids.count(name) <= taken[name]
            spared.append(change if last else Change(guards=change.guards, refusal=change.refusal))
        return spared

    def _recording(self, bin: Bin) -> Recording | None:
        if self.plan.undo is None:
            return None
        in_place = self.plan.undo is Strategy.REINSERT
        return Recording(self.trash.records.key, self.plan.backward, in_place, in_place and bin.head is None)

    def _intent(self, bin: Bin) -> Intent:
        return intent_of(self.plan, self.client, bin)

    def _changes(self, bin: Bin, entries: Sequence[Entry]) -> list[Change]:
        return changes_of(self.plan, self._intent(bin), entries)
