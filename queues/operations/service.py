"""Where operations are previewed, started, undone and cancelled."""

import json
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from queues import codec
from queues.broker.client import Client
from queues.broker.progress import Progress
from queues.broker.roles import check_takes_writes
from queues.browse.selection import NO_FILTER, Selection
from queues.catalog.catalog import Catalog
from queues.catalog.draft import CatalogDraft, Learnt
from queues.config.servers import AddedDatabase
from queues.errors import Conflict, EndUnknown, Forbidden, Invalid, KeyUsed, NotFound, Refused, TargetUnseen
from queues.loops import logging_failure
from queues.messages.edit import Draft
from queues.messages.files import MessageFile
from queues.messages.jsonl import ExportLine
from queues.messages.search import Filter
from queues.model.keys import digest, key_text
from queues.model.queue import Bin, End, Queue
from queues.operations import wording
from queues.operations.actions.add import Add
from queues.operations.actions.base import Planning
from queues.operations.actions.claim import consumers_of
from queues.operations.actions.edit import draft_of
from queues.operations.actions.registry import ACTIONS, KINDS
from queues.operations.activity import record_intervention, record_settings
from queues.operations.confirmation import as_of_now, for_confirmation, rechecked
from queues.operations.executor import Executor
from queues.operations.forecast import check_target_type, forecast_of
from queues.operations.pauses import RESUME, due_pauses
from queues.operations.plan import Confirmation, Plan
from queues.operations.planner import count_on, make_plan
from queues.operations.recall import plan_recall
from queues.operations.request import ActionRequest
from queues.operations.routing import check_writable
from queues.operations.runner import PATIENCE
from queues.operations.safeguards import check_undo_fits, with_cap, with_copy, with_removals_noted
from queues.operations.undo import plan_undo
from queues.operations.undo_order import check_undo_order
from queues.operations.upkeep import Upkeep
from queues.operations.uploads import check_file, oldest_first, store_lines
from queues.store import Store
from queues.store.changes import Subject
from queues.store.operations import OWNERSHIP, Operation, Status

BRIEF = 0.5
"""How long a request waits for its operation, so that a small one is answered as done."""


@dataclass(frozen=True)
class PolicyOrigin:
    """The policy that makes a request."""

    id: str
    filter: Filter = NO_FILTER


RESUME_AGAIN = 300
"""Seconds after which a resume that has failed is tried again."""


class OperationService:
    def __init__(self, catalog: Catalog, store: Store, executor: Executor, upkeep: Upkeep) -> None:
        self._upkeep = upkeep
        self._catalog, self._store, self._records, self._executor = catalog, store, store.operations, executor

    def preview(
        self,
        request: ActionRequest,
        confirmation: Confirmation | None = None,
        *,
        dry_run: bool = False,
        origin: PolicyOrigin | None = None,
    ) -> Plan:
        """Returns what a request would do. While the count is partial, ask again with `plan.confirmation`.

        The plan of a dry run cannot be confirmed.
        """
        self._check_server(request)
        plan = self._plan(CatalogDraft(self._catalog), request, confirmation)
        selection = plan.selection(self._catalog)
        plan = count_on(selection, plan, BRIEF, self._store.scratch)
        if plan.partial_count:
            return plan
        plan = self._safeguarded(plan, request, origin)
        check_target_type(selection.client, plan)
        plan = replace(plan, forecast=forecast_of(selection, plan))
        if dry_run or (confirmation and not confirmation.partial_count):
            return plan
        key_ranges = (
            for_confirmation(selection, key_range, plan.drops_newest, self._store.scratch)
            for key_range in plan.key_ranges
        )
        return replace(plan, key_ranges=tuple(key_ranges))

    def start(
        self,
        request: ActionRequest,
        actor: str,
        confirmation: Confirmation | None = None,
        *,
        origin: PolicyOrigin | None = None,
    ) -> Operation:
        self._check_writable()
        # Without its defaults, a request keeps its digest in a release that has more fields.
        given = request.model_dump(mode="json", exclude_defaults=True)
        request_digest = digest(json.dumps(given, sort_keys=True).encode())
        # Dashboards of different servers may share a store, and must not answer for each other.
        # A database that is added meanwhile must not make a request that is sent again a new one.
        configured = (each for each in self._catalog.settings.servers if not isinstance(each, AddedDatabase))
        servers = sorted(self._catalog.clients[each.name].id for each in configured)
        key = request.upload or (
            f"given:{digest(repr((servers, request.key)).encode())}" if request.key else None
        )
        operation = self._records.with_key(key) if key else None
        if operation is None:
            plan = self._confirmed_plan(request, confirmation, actor, origin)
            plan = self._with_body(plan, request)
            operation = self._begin(plan, actor, key, request_digest)
        if operation.request and operation.request != request_digest:
            raise KeyUsed(operation.id)
        return self.wait(operation.id, BRIEF)

    def draft(self, plan: Plan) -> Draft:
        """The message of an edit, or a job's data, as text."""
        return draft_of(self._catalog, plan)

    def named_queue(self, request: ActionRequest) -> Queue:
        return ACTIONS[request.action].named_queue(self._catalog, self._store, request)

    def consumers(self, queue: Queue, bin: Bin) -> list[str]:
        """Those that a claim could hand the bin's messages to."""
        return consumers_of(self._catalog.clients[queue.server], queue, bin)

    def set_ends(self, queue: Queue, actor: str, pop: str | None, dead_oldest: End | None) -> None:
        catalog = CatalogDraft(self._catalog)
        if dead_oldest:
            catalog.remember_dead_order(queue, dead_oldest)
        if pop:
            catalog.remember_end(queue, pop)
        self._save(catalog.learnt(), actor)

    def forget_end(self, queue: Queue, actor: str) -> None:
        """The consuming end is again the one that is observed."""
        catalog = CatalogDraft(self._catalog)
        catalog.remember_end(queue, None)
        self._save(catalog.learnt(), actor)

    def current(self, queue: Queue) -> list[Operation]:
        """Oldest first: those that run, and the latest of a person's that can still be undone."""
        server_id = self._catalog.clients[queue.server].id
        recent = self._records.recent(20, queue_id=queue.id, server_id=server_id)
        undoable = [each for each in recent if each.undoable and not each.policy_id][:1]
        return [*undoable, *(each for each in reversed(recent) if each.running)]

    def pause_end(self, queue: Queue) -> float | None:
        """When qdeck will resume it."""
        pauses = self._records.timed_pauses(self._catalog.clients[queue.server].id)
        return next((each.resume_at for each in pauses if each.queue_id == queue.id), None)

    def end_pauses(self, client: Client) -> None:
        """For the leader to call every second."""
        for pause in () if self._catalog.settings.read_only else due_pauses(self._store, client):
            resume_at: float | None = self._store.clock.now() + RESUME_AGAIN
            with logging_failure(f"resuming {pause.queue!r}"):
                place = {"queue": pause.queue, "server": pause.server, "layout": pause.layout}
                request = ActionRequest.model_validate({**place, "action": RESUME, "all": True})
                if self.start(request, f"{pause.actor} (end of the pause)").status != Status.FAILED:
                    resume_at = None
            # It is stored last, so after a crash the next leader resumes at once.
            self._records.update(pause.id, resume_at=resume_at)

    def upload(self, file: MessageFile, place: Mapping[str, Any]) -> ActionRequest:
        """Checks a whole import file, keeps it, and returns the request that adds it to a place."""
        self._check_writable()
        request, plan = self._plan_import(place)
        lines = check_file(self._catalog.clients[plan.queue.server], file, plan.queue, plan.state)
        upload = store_lines(self._store.scratch, oldest_first(lines, plan.queue, plan.state))
        return request.model_copy(update={"upload": upload})

    def preview_import(self, file: MessageFile, place: Mapping[str, Any]) -> Plan:
        """Checks and counts a file, and keeps nothing of it."""
        _, plan = self._plan_import(place)
        lines = check_file(self._catalog.clients[plan.queue.server], file, plan.queue, plan.state)
        return replace(plan, total=sum(1 for _ in lines))

    def discard(self, request: ActionRequest) -> None:
        """Drops an upload, unless an operation has taken it."""
        if request.upload and not self._records.with_key(request.upload):
            self._store.scratch.drop_upload(request.upload)

    def preview_undo(self, id: str, pop: str | None = None, taken: bool = False) -> Plan | None:
        """None if it has been undone already."""
        return self._plan_undo(CatalogDraft(self._catalog), self._records.get(id), pop, taken)

    def undo(self, id: str, actor: str, pop: str | None = None, taken: bool = False) -> Operation:
        """Asking twice returns the first undo. `taken` is for a requeue: see steps/recall.py."""
        self._check_writable()
        self.recover_operation(id)
        catalog, original = CatalogDraft(self._catalog), self._records.get(id)
        if (plan := self._plan_undo(catalog, original, pop, taken)) is None:
            return self._records.get(original.undone_by or self._records.recent(1, undoes=id)[0].id)
        self._save(catalog.learnt(), actor)
        return self.wait(self._begin(plan, actor, None, "", undoes=[id]).id, BRIEF)

    def preview_recall(self, ids: Sequence[str], taken: bool) -> Plan:
        """The undo of several requeues of one queue as one operation. `ids` has the oldest first."""
        self._check_still_writable(self._records.get(ids[-1]))
        if (plan := plan_recall(self._catalog, self._store, ids, taken)).total:
            return plan
        if taken:
            raise Conflict("Nothing is left to restore: each is held by a worker, dead again or finished.")
        raise Conflict(
            "None of its messages is waiting any more. To restore those that were taken "
            "with no record of a finish, give --taken (`taken=true` in the API)."
        )

    def recall(self, ids: Sequence[str], actor: str, taken: bool) -> Operation:
        self._check_writable()
        plan = self.preview_recall(ids, taken)
        return self.wait(self._begin(plan, actor, None, "", undoes=plan.recalls).id, BRIEF)

    def recover(self, queue: Queue, seconds: float = PATIENCE) -> None:
        """Does a dashboard's upkeep for one queue, for a command that may be running with none."""
        self._check_writable()
        check_writable(queue)
        check_takes_writes(self._catalog.clients[queue.server])
        self._upkeep.free_old_trash(self._catalog.clients[queue.server])
        self._upkeep.finish_interrupted(queue, seconds)

    def recover_operation(self, id: str) -> None:
        """Checks, before an undo is planned, whether a restart or failover has rolled back the operation."""
        operation = self._records.get(id)
        self._check_still_writable(operation)
        with suppress(NotFound, Refused):
            self._upkeep.review(self._executor.client(operation))
            self._upkeep.finish_interrupted(self._catalog.with_id(operation.queue_id), 5)

    def cancel(self, id: str, actor: str) -> Operation:
        self._check_writable()
        operation = self._records.get(id)
        self._executor.client(operation)
        if operation.running and not operation.cancelling:
            self._records.update(id, cancelling=True)
            record_intervention(self._store, operation, actor, Subject.CANCEL)
        if operation.scheduled:
            for each in self._records.adopt(
                operation.server_id, self._executor.owner, operation.queue_id, [id]
            ):
                self._executor.run(each, resumed=True)
        return self.wait(id, BRIEF)

    def free(self, id: str, actor: str) -> Operation:
        """Gives up the undo, to free the trash's memory now."""
        self._check_writable()
        operation = self._records.get(id)
        self._check_still_writable(operation)
        if not self._records.give_up_undo(id):
            raise Conflict("That operation holds no trash that could be freed now.")
        record_intervention(self._store, operation, actor, Subject.FREE)
        self._executor.empty_trash(operation)
        return self._records.get(id)

    def wait(self, id: str, seconds: float) -> Operation:
        self._executor.join(id, seconds)
        return self._records.get(id)

    def log_sight(self, selection: Selection, action: str, actor: str, count: int) -> Operation:
        """Records that somebody has been given unmasked messages. It comes first, so none goes unlogged."""
        plan = Plan(action, selection.queue, selection.state, count, filter=selection.filter)
        record = replace(self._record(plan, actor), plan="", progress="", status=Status.DONE, changed=count)
        return self._records.add(record)

    def _check_writable(self) -> None:
        if self._catalog.settings.read_only:
            raise Forbidden("qdeck is in read-only mode.")

    def _check_still_writable(self, operation: Operation) -> None:
        client = self._executor.client(operation)
        if client.read_only:
            raise Forbidden(f"The server {operation.server} is read-only.")
        with suppress(NotFound):
            check_writable(self._catalog.with_id(operation.queue_id))
        check_takes_writes(client)

    def _check_server(self, request: ActionRequest) -> None:
        """Finding a worker's queue may take a question to the worker, so that comes last if it can."""
        clients = self._catalog.clients
        only = next(iter(clients)) if len(clients) == 1 else request.server
        check_takes_writes(clients.get(only or "") or clients[self.named_queue(request).server])

    def _confirmed_plan(
        self,
        request: ActionRequest,
        confirmation: Confirmation | None,
        actor: str,
        origin: PolicyOrigin | None,
    ) -> Plan:
        """What planning learns is stored only for a request that is carried out."""
        self._check_server(request)
        queue = self.named_queue(request)
        check_writable(queue)
        if self._upkeep.finish_interrupted(queue, 5) and confirmation:
            raise Conflict("An interrupted operation on these dead letters has now been finished. Ask again.")
        catalog = CatalogDraft(self._catalog)
        try:
            plan = self._plan(catalog, request, confirmation)
        except EndUnknown as unknown:
            if unknown.queue.id != queue.id:
                # `pop` has answered for the source. It is kept, so that the next one answers for the target.
                self._save(catalog.learnt(), actor)
            raise
        if confirmation:
            plan = rechecked(plan.selection(catalog), plan, self._store.scratch)
            plan = replace(plan, forecast=confirmation.forecast)
        elif plan.key_ranges:
            plan = as_of_now(plan.selection(catalog), plan, self._store.scratch)
        plan = self._safeguarded(plan, request, origin)
        if plan.target and plan.target_unseen:
            if not request.confirm_target:
                raise TargetUnseen(plan.target.bin.key)
            catalog.remember(plan.target.queue, confirmed_key=key_text(plan.target.bin.key))
        self._save(catalog.learnt(), actor)
        return plan

    def _safeguarded(self, plan: Plan, request: ActionRequest, origin: PolicyOrigin | None) -> Plan:
        if origin:
            plan = replace(plan, policy_id=origin.id, policy_filter=origin.filter)
        plan = with_cap(self._catalog, self._store, plan)
        plan = with_removals_noted(self._catalog, self._store, plan)
        return with_copy(self._catalog, plan) if request.undo else plan

    def _save(self, learnt: Learnt, actor: str) -> None:
        learnt.save(self._catalog.records)
        for queue, settings in learnt.remembered:
            record_settings(self._store, queue, actor, **settings)

    def _plan(self, catalog: Catalog, request: ActionRequest, confirmation: Confirmation | None) -> Plan:
        return make_plan(Planning(catalog, self._store, request, confirmation))

    def _plan_import(self, place: Mapping[str, Any]) -> tuple[ActionRequest, Plan]:
        request = ActionRequest.model_validate({**place, "action": Add.name, "upload": "0" * 16})
        self._check_server(request)
        return request, Add().plan_uncounted(Planning(CatalogDraft(self._catalog), self._store, request))

    def _plan_undo(self, catalog: Catalog, original: Operation, pop: str | None, taken: bool) -> Plan | None:
        if original.undone_by:
            return None
        if original.running:
            raise Conflict("That operation is still running. Cancel it or let it finish first.")
        planned = codec.load(Plan, original.plan) if original.plan else None
        if planned and planned.keeps_copy:
            return self._plan_undo_of_requeue(original, taken)
        if taken:
            raise Invalid("`taken` goes only with the undo of a requeue that still has its copy.")
        if not KINDS[original.action].keeps_trash or (planned and not planned.undo):
            raise Conflict(
                "Only an edit, a delete or trim that kept its trash, "
                "or a requeue of hand-made dead letters that kept its copy can be undone."
            )
        if not original.undoable:
            raise Conflict("Nothing is left to undo: the trash was empty, or its time has passed.")
        self._check_still_writable(original)
        since = self._records.changed_since(original.server_id, original.started_at, original.queue_id)
        same_queue = (each for each in since if each.queue_id == original.queue_id)
        check_undo_order(self._executor.client(original), original, same_queue)
        plan = plan_undo(catalog, original, pop)
        check_undo_fits(catalog, self._store, plan)
        return plan

    def _plan_undo_of_requeue(self, original: Operation, taken: bool) -> Plan | None:
        if not original.undoable:
            raise Conflict(
                "Nothing is left to undo: each message is dead again or has finished, or the time has passed."
            )
        try:
            return self.preview_recall([original.id], taken)
        except Conflict:
            if self._records.recent(1, undoes=original.id, status=Status.DONE):
                return None
            raise

    def _with_body(self, plan: Plan, request: ActionRequest) -> Plan:
        """Stores the new message that a request carries, so that any worker can resume the operation."""
        try:
            body = ACTIONS[request.action].body(self._catalog, request, plan)
        except ValueError as error:
            raise Invalid(str(error)) from None
        if body is None:
            return plan
        return replace(plan, upload=store_lines(self._store.scratch, [ExportLine(body)]))

    def _begin(
        self, plan: Plan, actor: str, key: str | None, request: str, undoes: Sequence[str] = ()
    ) -> Operation:
        record = self._record(plan, actor)
        record = replace(record, key=key or record.id, request=request, undoes=next(iter(undoes), None))
        operation = self._records.add(record, reserving=undoes)
        if operation.id == record.id:
            if operation.scheduled:
                record_intervention(self._store, operation, actor, Subject.POLICY)
            self._executor.run(operation)
        return operation

    def _record(self, plan: Plan, actor: str) -> Operation:
        id, queue = secrets.token_hex(6), plan.queue
        return Operation(
            id=id,
            key=id,
            request="",
            server_id=self._catalog.clients[queue.server].id,
            server=queue.server,
            layout=queue.layout,
            queue=queue.name,
            queue_id=queue.id,
            target_id=plan.target.queue.id if plan.target else None,
            target_state=plan.target.state if plan.target else None,
            front=plan.front,
            policy_id=plan.policy_id,
            resume_at=self._store.clock.now() + plan.resume_after if plan.resume_after else None,
            start_at=plan.start_at,
            state=plan.state,
            action=plan.action,
            summary=wording.summary(plan),
            actor=actor,
            started_at=self._store.clock.now(),
            total=None if plan.partial_count else plan.total,
            plan=codec.dump(plan),
            progress=codec.dump(Progress()),
            owner=self._executor.owner,
            owned_until=self._store.clock.now() + OWNERSHIP,
        )
