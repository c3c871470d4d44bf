"""Removes one batch of messages, with the trash, the copy and the tracing that go with it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from queues.broker.batches import Removal, picks_per_batch
from queues.broker.progress import Progress
from queues.broker.readers.spans import fit_in_budget
from queues.broker.requests import Minimum
from queues.broker.trash import Recording
from queues.model.change import Change
from queues.model.keys import digest
from queues.model.message import Entry
from queues.model.queue import Bin, Kind
from queues.operations.actions.messages import SelectionAction
from queues.operations.actions.registry import selection_action
from queues.operations.copies import Copy
from queues.operations.manifest import Manifest
from queues.operations.plan import Strategy
from queues.operations.steps.base import Execution
from queues.operations.steps.tracing import Tracing
from queues.operations.throttle import Throttle


class Remover:
    """All the paths of one operation share it."""

    def __init__(self, execution: Execution, action: SelectionAction | None = None) -> None:
        self.execution, self.plan = execution, execution.plan
        self.action = action or selection_action(self.plan)
        self.selection = self.plan.selection(execution.catalog)
        self.throttle = Throttle(execution.client, self.plan)
        self.tracing = Tracing(execution, self.selection, self.throttle)
        self.copy = Copy(self.plan.bins, execution.operation.id) if self.plan.keeps_copy else None
        self._client, self._layout = execution.client, execution.layout
        self._repeated_ids: Manifest | None = None

    def reset(self) -> None:
        self._repeated_ids = None
        self.tracing.reset()

    def removal(self, part: int) -> Removal:
        """Describes the bin that a batch takes from, and for a trim what must stay."""
        plan, minimum = self.plan, None
        if plan.keep is not None:
            depth = next((each.depth for each in plan.key_ranges if each.part == part), 0)
            minimum = Minimum(plan.keep, plan.bins, depth)
        return Removal(plan.bins[part], part, plan.undo is not None, minimum)

    def one_batch(
        self, part: int, entries: Sequence[Entry], neighbours: Sequence[int] = ()
    ) -> Sequence[Entry]:
        """The first entries that one script can afford, with the bytes of `neighbours` beside each."""
        plan, bin = self.plan, self.plan.bins[part]
        entries = entries[: min(self._layout.batch, picks_per_batch(bin, entries[0]))]
        values, jobs = [entry.value for entry in entries], []
        # A script touches the data of a job that has an id only to put it in the trash.
        if plan.undo or not self._layout.by_id:
            jobs = self._layout.body_sizes(self._client, plan.queue, bin, values)
        sizes = zip_longest(map(len, values), jobs, neighbours[: len(values)], fillvalue=0)
        return entries[: fit_in_budget(map(sum, sizes))]

    def apply(self, after: Progress, part: int, entries: Sequence[Entry]) -> Progress | None:
        """Runs one batch. None means that the bin has moved, and nothing was written."""
        plan = self.plan
        self.tracing.expect(after, part, entries)
        bin, changes = plan.bins[part], self._changes(plan.bins[part], entries)
        if copy := self.copy:
            changes = [
                replace(change, writes=(*change.writes, copy.write(part, entry)))
                for entry, change in zip(entries, changes, strict=True)
            ]
        counts_copies = self._layout.repeats_ids and bin.kind is Kind.LIST and not plan.target
        done = self.execution.batches.apply(
            after,
            self.removal(part),
            entries,
            self._sparing_shared_data(part, entries, changes) if counts_copies else changes,
            trash=self.recording(bin),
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

    def recording(self, bin: Bin) -> Recording | None:
        if self.plan.undo is None:
            return None
        in_place = self.plan.undo is Strategy.REINSERT
        return Recording(
            self.execution.trash.records.key, self.plan.backward, in_place, in_place and bin.head is None
        )

    def _changes(self, bin: Bin, entries: Sequence[Entry]) -> list[Change]:
        return self.action.changes(self.plan, self.plan.intent(self._client, bin), entries)
