"""A recover policy on one queue: it requeues what a worker has held for too long."""

from collections import Counter
from collections.abc import Generator
from dataclasses import replace

from queues.browse.selection import Selection
from queues.model.message import Ref
from queues.model.queue import Queue, State
from queues.model.sample import QueueStats
from queues.operations.fields import MAX_REFS
from queues.operations.outcomes.ledger import IN_THE_QUEUE
from queues.operations.outcomes.tracer import WATCHED_FOR, Tracer
from queues.policies import wording
from queues.policies.controller import DUTY, PolicyController, Services, check_one_group
from queues.policies.policy import Policy
from queues.policies.sliced import SLICE, SlicedRead
from queues.policies.state import Batch, PolicyState
from queues.store.attempts import Attempts
from queues.store.operations import Operation
from queues.store.policies import StoredPolicyState

AFTER_REFUSAL = 3600
"""Seconds for which the messages of a request that moved none are left alone."""
Overdue = list[tuple[Ref, Attempts]]


class RecoverController(PolicyController):
    def __init__(self, services: Services, policy: Policy, queue: Queue, stored: StoredPolicyState) -> None:
        super().__init__(services, policy, queue, stored)
        self._held_for = policy.filter.held_for or 0
        self._reading = SlicedRead[Overdue](self._clock)

    def _look(self, stats: QueueStats, may_begin: bool) -> float:
        if not self._reading.under_way:
            self._forget_finished()
            self._reading.begin(self._read())
        if (overdue := self._reading.read_on()) is None:
            return SLICE
        if overdue:
            self._send(overdue)
            return 0
        self.save(replace(self.state, problem=None))
        return max(self._catalog.settings.poll, min(self._held_for / 10, 30), DUTY * self._reading.took)

    def _forget_finished(self) -> None:
        """A message's attempts end once it is neither waiting nor held. An equal one later is another."""
        if any(each.waiting or each.held or not each.total for each in self._outcomes().values()):
            Tracer(self._catalog, self._store, self.queue).update()
        outcomes, present, ended = self._outcomes(), set[str](), set[str]()
        for sent in (each for each in self.state.recent if not each.passed):
            for batch in self._store.followed.batches(sent.operation_id, sent.count):
                for fingerprint, outcome in zip(batch.fingerprints, batch.outcomes, strict=True):
                    (present if outcome in IN_THE_QUEUE else ended).add(fingerprint.identity)
        recent = []
        for sent in self.state.recent:
            its = outcomes[sent.operation_id]
            passed = bool(its.total) and not (its.waiting or its.held)
            if not passed or self._clock.now() - sent.at < WATCHED_FOR:
                recent.append(replace(sent, passed=passed))
        state = replace(self.state, recent=tuple(recent))
        if state != self.state or self._attempts.of(ended - present):
            with self._saving(state):
                self._attempts.forget(ended - present)

    def _read(self) -> Generator[None, None, Overdue]:
        """A message may be taken again between two polls, so it is given its time from its last requeue."""
        selection = Selection.of(self._catalog, self.queue, State.ACTIVE, self.policy.filter)
        overdue = Overdue()
        for selected in selection.pages():
            entries = [selected.page.entry(at) for at in selected.picks]
            identities = selection.identities(selected.part, entries)
            rows, latest = self._attempts.of(set(identities)), self._clock.now() - self._held_for
            for entry, identity in zip(entries, identities, strict=True):
                ref, row = selection.ref(selected.part, entry), rows.get(identity) or Attempts(identity)
                if row.at <= latest:
                    overdue.append((ref, row))
            if len(overdue) >= MAX_REFS:
                break
            yield
        return overdue[:MAX_REFS]

    def _send(self, overdue: Overdue) -> None:
        check_one_group(self._catalog, self.queue)
        abandoned = [(ref, row) for ref, row in overdue if row.attempts >= self.policy.max_attempts]
        refs, rows = zip(*(abandoned or overdue), strict=True)
        copies = Counter(row.identity for row in rows)
        batch = self._batch_of(refs, copies, front=False, to_dead=bool(abandoned))
        with self._saving(replace(self.state, batch=batch, problem=None)):
            self._attempts.forget_unseen()

    def _ended(self, batch: Batch, operation: Operation | None) -> PolicyState:
        moved = operation.changed if operation else 0
        if not moved:
            self._put_off(batch.copies, AFTER_REFUSAL if operation and operation.refused else 0)
        if not (moved and batch.to_dead):
            return self.state
        self._attempts.forget(batch.copies)
        self._tell(wording.moved_to_dead(moved, self.policy.max_attempts))
        return replace(self.state, gave_up=self.state.gave_up + moved)
