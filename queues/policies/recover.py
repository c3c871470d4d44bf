"""A recover policy on one queue: it requeues what a worker has held for too long."""

import time
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import islice

from queues.browse.selection import Selection
from queues.model.keys import digest
from queues.model.message import Ref
from queues.model.queue import Kind, Queue, State
from queues.model.sample import Reading
from queues.operations.order import MAX_REFS
from queues.policies import wording
from queues.policies.evidence import LOOKED_AT
from queues.policies.policy import Policy
from queues.policies.runs import DUTY, PolicyRun, Services, check_one_group
from queues.policies.state import Batch, RunState
from queues.store.attempts import Attempts
from queues.store.operations import Operation
from queues.store.policies import Run

SLICE = 0.2
AFTER_REFUSAL = 3600
"""Seconds for which the messages of an order that moved none are left alone."""
Overdue = list[tuple[Ref, Attempts]]


class RecoverRun(PolicyRun):
    def __init__(self, services: Services, policy: Policy, queue: Queue, run: Run) -> None:
        super().__init__(services, policy, queue, run)
        self._held_for = policy.filter.held_for or 0
        self._reading: Generator[None, None, Overdue] | None = None
        self._read_for = 0.0
        self._twins: dict[str, float] = {}
        """For the digest of a held message: when an equal one was last seen waiting."""

    def _look(self, reading: Reading, may_begin: bool) -> float:
        began, search, self._reading = time.monotonic(), self._reading or self._read(), None
        try:
            while time.monotonic() - began < SLICE:
                next(search)
        except StopIteration as end:
            took, self._read_for = self._read_for + time.monotonic() - began, 0
            if end.value:
                self._send(end.value)
                return 0
            self.save(replace(self.state, problem=None))
            return max(self._catalog.settings.poll, min(self._held_for / 10, 30), DUTY * took)
        self._reading, self._read_for = search, self._read_for + time.monotonic() - began
        return SLICE

    def _read(self) -> Generator[None, None, Overdue]:
        """A message may be taken again between two polls, so it is given its time from its last requeue."""
        selection, overdue = (
            Selection.of(self._catalog, self.queue, State.ACTIVE, self.policy.filter),
            Overdue(),
        )
        yield from self._note_twins(selection.unfiltered())
        for selected in selection.pages():
            entries = [selected.page.entry(at) for at in selected.picks]
            identities = selection.identities(selected.part, entries)
            rows, latest = self._attempts.of(set(identities)), time.time() - self._held_for
            for entry, identity in zip(entries, identities, strict=True):
                ref, row = selection.ref(selected.part, entry), rows.get(identity) or Attempts(identity)
                if max(row.at, self._twins.get(ref.digest, 0)) <= latest:
                    overdue.append((ref, row))
            if len(overdue) >= MAX_REFS:
                break
            yield
        return overdue[:MAX_REFS]

    def _note_twins(self, active: Selection) -> Iterator[None]:
        """A list records no times. Equal messages that pass through it one after another look like one."""
        now = time.time()
        self._twins = {name: at for name, at in self._twins.items() if now - at < self._held_for}
        held = set(_digests(active)) if any(bin.kind is Kind.LIST for bin in active.bins) else set()
        if held:
            yield
            waiting = Selection.of(self._catalog, self.queue, self.queue.home)
            self._twins |= dict.fromkeys(held.intersection(_digests(waiting)), now)

    def _send(self, overdue: Overdue) -> None:
        check_one_group(self._catalog, self.queue)
        abandoned = [(ref, row) for ref, row in overdue if row.attempts >= self.policy.max_attempts]
        refs, rows = zip(*(abandoned or overdue), strict=True)
        batch = self._batch_of(refs, [row.identity for row in rows], front=False, to_dead=bool(abandoned))
        with self._saving(replace(self.state, batch=batch, problem=None)):
            self._attempts.save(row.sent(times, times, time.time()) for row, times in Counter(rows).items())
            self._attempts.forget_unseen()

    def _ended(self, batch: Batch, operation: Operation | None) -> RunState:
        state, moved = replace(self.state, batch=None), operation.changed if operation else 0
        if operation and operation.refused and not moved:
            rows = self._attempts.of(batch.identities).values()
            self._attempts.save(replace(row, at=time.time() + AFTER_REFUSAL) for row in rows)
        if not batch.to_dead:
            return replace(state, requeued=state.requeued + moved)
        if moved:
            with self._saving(replace(state, gave_up=state.gave_up + moved)):
                self._attempts.forget(batch.identities)
                self._tell(wording.moved_to_dead(moved, self.policy.max_attempts))
            return self.state
        return state


def _digests(selection: Selection) -> Iterator[str]:
    for reader in map(selection.reader, range(len(selection.bins))):
        yield from (digest(entry.value) for entry in islice(reader.walk(reader.open()), LOOKED_AT))
