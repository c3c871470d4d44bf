"""What retrying and recovering have in common: stored state, and requests that are made exactly once."""

import secrets
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from queues import codec
from queues.alerts.mutes import Mutes
from queues.alerts.wording import policy_event
from queues.broker.readers.streams import read_groups
from queues.browse.selection import NO_FILTER
from queues.catalog.catalog import Catalog
from queues.errors import Busy, Conflict, Forbidden, Invalid, NotFound, TargetUnseen
from queues.model.message import Ref
from queues.model.outcome import Outcomes
from queues.model.queue import Kind, Queue, State
from queues.model.sample import QueueStats
from queues.operations.actions.move import Move
from queues.operations.actions.requeue import Requeue
from queues.operations.request import ActionRequest
from queues.operations.service import OperationService, PolicyOrigin
from queues.policies.candidates import attempts_of
from queues.policies.policy import Policy
from queues.policies.state import Batch, PolicyState, SentBatch
from queues.policies.wording import ALL_STOPPED, SEVERAL_GROUPS
from queues.store import Store
from queues.store.attempts import Attempts
from queues.store.changes import AuditEntry, Subject
from queues.store.operations import Operation
from queues.store.policies import ALL, StoredPolicyState

DUTY = 20
"""After reading for a time, a policy rests for so many times as long."""
MOST_RECENT = 200


@dataclass(frozen=True)
class Services:
    catalog: Catalog
    store: Store
    operations: OperationService


def request_for(policy: Policy, queue: Queue, batch: Batch) -> ActionRequest:
    place = {"queue": queue.name, "server": queue.server, "layout": queue.layout, "state": policy.state}
    route: dict[str, object] = {"action": Requeue.name, "front": batch.front}
    if batch.to_dead:
        route = {"action": Move.name, "target_state": State.DEAD, "confirm_target": True}
    selection = {"refs": list(batch.refs)} if batch.refs else {"all": True, "limit": 1}
    request = ActionRequest.model_validate({**place, **route, **selection, "key": batch.key})
    # With this, the script checks that a stream's entry has not been delivered again meanwhile.
    return request.model_copy(update={"held_for": policy.filter.held_for}) if batch.refs else request


def check_route(operations: OperationService, policy: Policy, request: ActionRequest) -> tuple[str, ...]:
    """Raises whatever would stop the request. Otherwise it returns the caveats."""
    plan = operations.preview(request, dry_run=True, origin=PolicyOrigin(policy.id))
    if plan.target and plan.target_unseen and not request.confirm_target:
        raise TargetUnseen(plan.target.bin.key)
    return plan.caveats


def check_not_stopped(store: Store) -> None:
    if ALL in store.policies.stops():
        raise Conflict(ALL_STOPPED)


def check_one_group(catalog: Catalog, queue: Queue) -> None:
    home = queue.bins[queue.home][0]
    if home.kind is Kind.STREAM and len(read_groups(catalog.clients[queue.server], home.key)) > 1:
        raise Conflict(SEVERAL_GROUPS)


class PolicyController(ABC):
    """Drives one policy on one queue. Its state is stored; what it keeps in memory is only a cache."""

    def __init__(self, services: Services, policy: Policy, queue: Queue, stored: StoredPolicyState) -> None:
        self.policy, self.queue, self.stored = policy, queue, stored
        self.state = codec.load(PolicyState, stored.body)
        self.wake_at = 0.0
        self._clock = services.store.clock
        self._catalog, self._store, self._operations = services.catalog, services.store, services.operations
        self._attempts = self._store.attempts(stored.server_id, queue.id, policy.state)

    def step(self, stats: QueueStats, may_begin: bool) -> float:
        """Returns the seconds until the next step. While another policy's round is open, none may begin."""
        if batch := self.state.batch:
            return self._follow(batch)
        return self._look(stats, may_begin)

    @abstractmethod
    def _look(self, stats: QueueStats, may_begin: bool) -> float: ...

    @abstractmethod
    def _ended(self, batch: Batch, operation: Operation | None) -> PolicyState:
        """The state once the batch's operation has ended, or has been refused. It runs in a transaction."""

    def report(self, problem: str) -> None:
        self.save(replace(self.state, problem=problem))

    def save(self, state: PolicyState) -> None:
        if state != self.state or not self.stored.version:
            with self._saving(state):
                pass

    @contextmanager
    def _saving(self, state: PolicyState) -> Iterator[None]:
        """What the block writes is stored with the state, unless another worker has saved the state first."""
        with self._store.database.together():
            stored = self._store.policies.save_state(self.stored, codec.dump(state))
            yield
        self.stored, self.state = stored, state

    def _batch_of(
        self, refs: Sequence[Ref], copies: Mapping[str, int], *, front: bool, to_dead: bool
    ) -> Batch:
        """Makes a batch and checks its route, so that the policy reports any obstacle at once."""
        batch = Batch(secrets.token_hex(16), tuple(map(codec.ref_token, refs)), dict(copies), front, to_dead)
        check_route(self._operations, self.policy, request_for(self.policy, self.queue, batch))
        return batch

    def _follow(self, batch: Batch) -> float:
        try:
            operation = self._operation_of(batch)
        except Busy:
            raise
        except (Conflict, Forbidden, Invalid, NotFound):
            self._end(batch, None)
            raise
        if operation.running:
            self.save(replace(self.state, batch=replace(batch, operation_id=operation.id)))
            return 0.1
        self._end(batch, operation)
        return 0

    def _end(self, batch: Batch, operation: Operation | None) -> None:
        """Attempts are counted only now, and only for the messages that the operation has moved."""
        with self._store.database.together():
            state = replace(self._ended(batch, operation), batch=None)
            if operation and operation.changed and not batch.to_dead:
                self._count_attempts(batch, operation)
                sent = SentBatch(operation.id, operation.changed, self._clock.now(), state.rounds)
                recent = (*state.recent[1 - MOST_RECENT :], sent)
                state = replace(state, recent=recent, requeued=state.requeued + operation.changed)
            stored = self._store.policies.save_state(self.stored, codec.dump(state))
        self.stored, self.state = stored, state

    def _count_attempts(self, batch: Batch, operation: Operation) -> None:
        sent = self._store.followed.fingerprints(operation.id, operation.changed)
        times, payloads, now = Counter(each.identity for each in sent), dict(sent), self._clock.now()
        rows = attempts_of(self._attempts, self.policy, times)
        self._attempts.save(
            rows.get(name, Attempts(name)).sent(count, batch.copies.get(name, count), now, payloads[name])
            for name, count in times.items()
        )

    def _put_off(self, identities: Collection[str], seconds: float) -> None:
        """Leaves some messages alone for a time, and counts no attempt."""
        rows, now = attempts_of(self._attempts, self.policy, identities), self._clock.now()
        self._attempts.save(
            replace(rows.get(name, Attempts(name)), at=now + seconds, seen_at=now) for name in identities
        )

    def _outcomes(self) -> dict[str, Outcomes]:
        """Returns the recent batches' outcomes, and corrects the counts of any that Redis rolled back."""
        ids = [each.operation_id for each in self.state.recent]
        requeues = {each.id: each for each in self._store.operations.requeues(ids)}
        for batch in self.state.recent:
            if (changed := requeues[batch.operation_id].changed) < batch.count:
                self._take_back(batch, changed)
        return {id: each.outcomes for id, each in requeues.items()}

    def _take_back(self, batch: SentBatch, changed: int) -> None:
        recent = tuple(replace(each, count=changed) if each is batch else each for each in self.state.recent)
        requeued = self.state.requeued - batch.count + changed
        facts = replace(self.state.facts, cut_short=True)
        unsent = self._store.followed.fingerprints(batch.operation_id, batch.count)[changed:]
        times = Counter[str](each.identity for each in unsent)
        with self._saving(replace(self.state, recent=recent, requeued=requeued, facts=facts)):
            self._attempts.save(row.unsent(times[name]) for name, row in self._attempts.of(times).items())

    def _operation_of(self, batch: Batch) -> Operation:
        if batch.operation_id:
            return self._store.operations.get(batch.operation_id)
        origin = PolicyOrigin(self.policy.id, self.policy.filter if self.state.has_others else NO_FILTER)
        request = request_for(self.policy, self.queue, batch)
        return self._operations.start(request, self.policy.signature, origin=origin)

    def _tell(self, text: str) -> None:
        """Reports an event in the activity and on the timeline, and notifies unless the queue is muted."""
        queue, store = self.queue, self._store
        store.changes.add(
            AuditEntry(self.policy.signature, Subject.POLICY, text, queue.server, queue.layout, queue.name)
        )
        if not Mutes(store.alerts.mutes(self._clock.now())).of_queue(self.stored.server_id, queue):
            store.notifications.add_event(
                policy_event(self._catalog.settings, queue, self.policy.name, text, self._clock.now())
            )
