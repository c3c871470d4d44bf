"""Where policies are listed, previewed, made, stopped and deleted."""

import secrets
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic import ValidationError

from queues import codec
from queues.browse.selection import Selection
from queues.config.policies import RecoverConfig, RetryConfig
from queues.config.values import explain, matches
from queues.errors import Conflict, Forbidden, Invalid, NotFound, StoreFailed
from queues.messages.search import Filter
from queues.model.keys import digest, key_text
from queues.model.message import Message
from queues.model.queue import Queue, State
from queues.operations.activity import record_settings
from queues.operations.plan import Plan
from queues.policies import wording
from queues.policies.budget import RetryBudget
from queues.policies.controller import Services, check_not_stopped, check_route, request_for
from queues.policies.policy import Policy, PolicyKind, all_policies
from queues.policies.preview import PolicyPreview, preview
from queues.policies.state import Batch, PolicyState
from queues.store.changes import AuditEntry, Subject
from queues.store.operations import Operation
from queues.store.policies import ALL, Stop, StoredPolicy, StoredPolicyState

MAX_POLICIES = 200


@dataclass(frozen=True)
class Standing:
    """How one policy stands on one queue."""

    policy: Policy
    queue: Queue | None
    """None for a policy that has had nothing to do."""
    state: PolicyState
    words: wording.Words
    taken: int = 0
    """How many of the messages that it sent left the queue with no record, and can still be restored."""


@dataclass(frozen=True)
class Listed:
    policy: Policy
    stop: Stop | None
    standings: list[Standing]
    """The busiest first."""


class PolicyService:
    def __init__(self, services: Services) -> None:
        self._services, self._catalog, self._store = services, services.catalog, services.store
        self._records, self._settings = services.store.policies, services.catalog.settings
        self._server_ids = [client.id for client in self._catalog.clients.values()]

    def terms(self, policy: Policy) -> str:
        """What it does, in words, with its filter masked."""
        return self._catalog.mask.summary(wording.terms(policy))

    def switch(self) -> Stop | None:
        """Who has stopped all policies, if anybody has."""
        return self._records.stops().get(ALL)

    def scheduled(self) -> list[Operation]:
        return sorted(self._store.operations.scheduled(self._server_ids), key=lambda each: each.start_at or 0)

    def listed(self) -> list[Listed]:
        stops, states, listed = self._records.stops(), self._records.states(self._server_ids), []
        taken = Counter[tuple[str | None, str | None]]()
        for batch in self._store.operations.restorable(self._server_ids):
            taken[batch.policy_id, batch.queue_id] += batch.taken
        for policy in all_policies(self._settings, self._store):
            standings = [
                each
                for stored in states
                if stored.policy_id == policy.id and (each := self._standing(policy, stored, stops))
            ]
            standings = [
                replace(each, taken=taken[policy.id, each.queue.id if each.queue else None])
                for each in standings
            ]
            standings.sort(key=lambda each: (each.words.level == "ok", -each.state.pending))
            idle = Standing(
                policy, None, PolicyState(), self._not_running(policy, stops) or self._idle(policy)
            )
            listed.append(Listed(policy, stops.get(policy.id), standings or [idle]))
        return listed

    def at_work_on(self, queue: Queue) -> list[Standing]:
        """Returns the policies at work on a queue, or none while the store fails, so that its page opens."""
        try:
            states = self._records.states([self._catalog.clients[queue.server].id], queue.id)
            policies = {each.id: each for each in all_policies(self._settings, self._store)} if states else {}
            stops = self._records.stops() if states else {}
        except StoreFailed:
            return []
        found = (
            self._standing(policies[stored.policy_id], stored, stops)
            for stored in states
            if stored.policy_id in policies
        )
        return [each for each in found if each and each.words.level != "ok" and not each.policy.ended_at]

    def given_up(self, queue: Queue, messages: Sequence[Message]) -> set[str]:
        """The identities of those that policies have given up on."""
        identities = {each.identity for each in messages if each.identity}
        records = self._store.attempts(self._catalog.clients[queue.server].id, queue.id, State.DEAD)
        try:
            return {name for name, row in records.of(identities).items() if row.gave_up}
        except StoreFailed:
            return set()

    def get(self, id: str) -> Policy:
        for policy in all_policies(self._settings, self._store):
            if policy.id == id:
                return policy
        raise NotFound("There is no such policy. It may have been deleted.")

    def parse(self, kind: PolicyKind, typed: Mapping[str, object], actor: str) -> Policy:
        try:
            config = (RetryConfig if kind is PolicyKind.RETRY else RecoverConfig).model_validate(typed)
            self._settings.check_server(config)
        except ValidationError as error:
            raise Invalid(explain(error)) from None
        except ValueError as error:
            raise Invalid(str(error)) from None
        ids = tuple(
            each.id for name, each in self._catalog.clients.items() if matches([name], [config.server])
        )
        texts = {name: str(value) for name, value in typed.items()}
        id = digest(ascii((kind.value, sorted(texts.items()), ids)).encode())
        return replace(
            Policy.of(id, config),
            typed=texts,
            server_ids=ids,
            actor=actor,
            created_at=self._store.clock.now(),
        )

    def until_it_works(self, queue: Queue, filter: Filter, typed: Mapping[str, object], actor: str) -> Policy:
        """The policy behind "Retry when it works again"."""
        place = {
            "queue": queue.name[:500],
            "server": queue.server,
            "name": f"retry {queue.name[:70]} when it works",
        }
        selection = Selection.of(self._catalog, queue, State.DEAD, filter)
        if filter.cause:
            # Reading one of its messages gives the cause its name.
            selection.listing(1, selection.start(), 1)
        policy = self.parse(PolicyKind.RETRY, {**typed, **place}, actor)
        id = digest(ascii((policy.server_ids, queue.id, filter)).encode())
        return replace(policy, id=id, filter=selection.filter, only_queue=queue.id)

    def preview(self, policy: Policy) -> PolicyPreview:
        return preview(self._services, policy)

    def save(self, policy: Policy, replacing: str | None = None, confirm_target: bool = False) -> Policy:
        """The same terms are the same policy, so that a form that is sent twice makes one."""
        self._check_writable()
        stored = {each.id: each for each in all_policies(self._settings, self._store) if each.actor}
        if replacing and self._own(replacing).kind is not policy.kind:
            raise Invalid("A policy cannot change its kind. Make another.")
        if policy.only_queue:
            check_not_stopped(self._store)
            self._check_route(policy, self._catalog.with_id(policy.only_queue), confirm_target)
        before = stored.get(replacing or policy.id)
        if not before and len(stored) >= MAX_POLICIES:
            raise Invalid(f"There are {MAX_POLICIES} policies already, which is the limit. Use a glob.")
        if (
            before
            and not before.ended_at
            and before.typed == policy.typed
            and before.server_ids == policy.server_ids
        ):
            return before
        if before and not replacing and not policy.only_queue:
            policy, before = replace(policy, id=secrets.token_hex(8)), None
        with self._store.database.together():
            if before and before.ended_at:
                self._records.delete(before.id)
            elif before:
                policy = replace(policy, id=before.id, created_at=before.created_at)
            self._records.save(StoredPolicy(policy.id, codec.dump(policy)))
            self._record(policy, policy.actor or "", "Change" if before and not before.ended_at else "Add")
        return policy

    def delete(self, id: str, actor: str) -> None:
        self._check_writable()
        policy = self._own(id)
        with self._store.database.together():
            self._records.delete(id)
            self._record(policy, actor, "Delete")

    def set_stopped(self, id: str | None, stopped: bool, actor: str) -> None:
        """With no id, the switch that stops them all, and holds the scheduled requeues too."""
        self._check_writable()
        policy, verb = self.get(id) if id else None, "Stop" if stopped else "Start"
        with self._store.database.together():
            if not (self._records.stop(id or ALL, actor) if stopped else self._records.start(id or ALL)):
                return
            if policy:
                self._record(policy, actor, verb)
            else:
                self._store.changes.add(AuditEntry(actor, Subject.POLICY, f"{verb} all policies", queue="*"))

    def try_again(self, queue: Queue, actor: str) -> None:
        """What the queue's retry policies have given up on gets its attempts afresh."""
        self._check_writable()
        server_id = self._catalog.clients[queue.server].id
        with self._store.database.together():
            self._store.attempts(server_id, queue.id, State.DEAD).forget_given_up()
            for stored in self._records.states([server_id], queue.id):
                state = replace(codec.load(PolicyState, stored.body), budget=RetryBudget(), problem=None)
                self._records.save_state(stored, codec.dump(state))
            summary = "Retry the dead letters that policies gave up on"
            self._store.changes.add(
                AuditEntry(actor, Subject.POLICY, summary, queue.server, queue.layout, queue.name)
            )

    def preview_restore(self, id: str, queue: Queue) -> Plan:
        return self._services.operations.preview_recall(self._restorable(id, queue), taken=True)

    def restore(self, id: str, queue: Queue, actor: str) -> Operation:
        """Makes dead letters again of all that it sent and that is not known to have finished.

        It stops the policy, which would otherwise send them to the same workers at once.
        """
        self._check_writable()
        self.preview_restore(id, queue)
        if not self.get(id).ended_at:
            self.set_stopped(id, True, actor)
        return self._services.operations.recall(self._restorable(id, queue), actor, taken=True)

    def _restorable(self, id: str, queue: Queue) -> list[str]:
        policy, server_id = self.get(id), self._catalog.clients[queue.server].id
        batches = self._store.operations.restorable([server_id], queue.id)
        if ids := [each.id for each in batches if each.policy_id == policy.id]:
            return ids
        raise Conflict(
            "Nothing is left to restore: all that the policy sent in the last day is accounted for."
        )

    def _check_route(self, policy: Policy, queue: Queue, confirm_target: bool) -> None:
        request = request_for(policy, queue, Batch("check"))
        check_route(
            self._services.operations, policy, request.model_copy(update={"confirm_target": confirm_target})
        )
        if confirm_target and queue.needs_confirmation:
            key = key_text(queue.bins[queue.home][0].key)
            self._catalog.remember(queue, confirmed_key=key)
            record_settings(self._store, queue, policy.actor or "", confirmed_key=key)

    def _own(self, id: str) -> Policy:
        if not (policy := self.get(id)).actor:
            raise Conflict("That policy is in the config file. Change it there, or stop it here.")
        return policy

    def _check_writable(self) -> None:
        if self._settings.read_only:
            raise Forbidden("qdeck is in read-only mode.")

    def _record(self, policy: Policy, actor: str, verb: str) -> None:
        summary = f"{verb} the {policy.signature}. {wording.terms(policy)}"
        server = None if policy.server == "*" else policy.server
        self._store.changes.add(AuditEntry(actor, Subject.POLICY, summary, server, None, policy.queue))

    def _standing(
        self, policy: Policy, stored: StoredPolicyState, stops: Mapping[str, Stop]
    ) -> Standing | None:
        client = next(each for each in self._catalog.clients.values() if each.id == stored.server_id)
        queue = self._catalog.inventory(client).by_id.get(stored.queue_id)
        if not (queue and policy.runs_on(client) and policy.covers(queue)):
            return None
        state = codec.load(PolicyState, stored.body)
        words = self._not_running(policy, stops) or wording.standing(policy, state, self._store.clock.now())
        return Standing(policy, queue, state, words)

    def _not_running(self, policy: Policy, stops: Mapping[str, Stop]) -> wording.Words | None:
        clients = list(filter(policy.runs_on, self._catalog.clients.values()))
        stop = stops.get(policy.id) or stops.get(ALL)
        if policy.ended_at:
            return None
        if not clients:
            return wording.Words(
                "warning", "It was made for another Redis server.", "Nothing, unless it is saved again."
            )
        if stop:
            which = "All policies were stopped" if stop.scope == ALL else "Stopped"
            return wording.Words("warning", f"{which} by {stop.actor}.", "Nothing, until it is started.")
        if self._settings.read_only or all(client.read_only for client in clients):
            return wording.Words(
                "warning", "This qdeck is read-only.", "Nothing, unless another instance runs it."
            )
        return None

    def _idle(self, policy: Policy) -> wording.Words:
        clients = filter(policy.runs_on, self._catalog.clients.values())
        queues = [
            queue for client in clients for queue in self._catalog.queues(client) if policy.covers(queue)
        ]
        if any(policy.state in queue.bins for queue in queues):
            return wording.standing(policy, PolicyState(), self._store.clock.now())
        lacking = "dead letters" if policy.kind is PolicyKind.RETRY else "a processing list"
        why = (
            f"No queue of that name has {lacking} yet."
            if queues
            else "No queue that it could act on has that name."
        )
        return wording.Words("warning", why, "It starts once there is one.")
