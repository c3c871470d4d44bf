"""The threads that run this worker's operations, and what is stored when one ends."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from queues import codec
from queues.broker.client import Client
from queues.broker.progress import Progress
from queues.broker.receipts import Receipt
from queues.catalog.catalog import Catalog
from queues.errors import Busy, Conflict, Refused, Unreachable
from queues.loops import logging_failure
from queues.model.queue import Queue
from queues.operations import wording
from queues.operations.copies import POLICY_COPY_KEPT
from queues.operations.leftovers import restore_leftovers
from queues.operations.plan import Plan
from queues.operations.planner import count_on
from queues.operations.runner import Ending, Runner, counts
from queues.operations.safeguards import check_copy_fits
from queues.operations.steps.base import Execution, Steps, trash_keys, undo_window
from queues.operations.steps.registry import steps_for
from queues.store import Store
from queues.store.operations import Operation, Status
from queues.store.policies import ALL

SETTLE_AGAIN = 5
"""Seconds between two tries to settle an operation that has ended."""


class Executor:
    def __init__(
        self,
        catalog: Catalog,
        store: Store,
        owner: str,
        stopping: threading.Event,
        resample: Callable[[Queue], None],
    ) -> None:
        self.owner = owner
        self._catalog, self._store, self._stopping, self._resample = catalog, store, stopping, resample
        self._records, self._settings = store.operations, catalog.settings
        self._threads: dict[str, threading.Thread] = {}
        self._interrupted: list[str] = []
        """The operations whose threads have ended since `stopping` was set."""

    def client(self, operation: Operation) -> Client:
        client = self._catalog.clients.get(operation.server)
        if client is None or client.id != operation.server_id:
            raise Conflict("That operation ran on a Redis server that this qdeck is not connected to.")
        return client

    def run(self, operation: Operation, *, resumed: bool = False) -> None:
        thread = threading.Thread(
            target=self._work, args=(operation, resumed), name=f"operation {operation.id}", daemon=True
        )
        if self._threads.setdefault(operation.id, thread) is thread:
            thread.start()

    @property
    def at_work(self) -> bool:
        return bool(self._threads)

    def is_running(self, id: str) -> bool:
        return id in self._threads

    def join(self, id: str, seconds: float) -> None:
        # Another request may have listed the thread and not yet started it.
        if (thread := self._threads.get(id)) and thread.is_alive():
            thread.join(seconds)

    def keep_own(self) -> None:
        """Shows that this worker's operations are alive. Call it every second."""
        if running := list(self._threads):
            self._records.renew(running, self.owner)

    def hand_over(self) -> None:
        """On the way out, after `stopping` is set: lets another worker resume at once."""
        running = [*self._threads.copy(), *self._interrupted]
        for id in running:
            self.join(id, 2)
        if running:
            self._records.renew(running, self.owner, 0)

    def empty_trash(self, operation: Operation) -> None:
        self.client(operation).call("UNLINK", *trash_keys(codec.load(Plan, operation.plan), operation.id))
        self._records.update(operation.id, trash_until=None)

    def _work(self, operation: Operation, resumed: bool) -> None:
        # After a failure here the operation stays as it is, and is ended by whoever adopts it.
        with logging_failure(f"operation {operation.id}"):
            plan = codec.load(Plan, operation.plan)
            if resumed and (reason := self._read_only(plan)):
                if operation.scheduled and not operation.cancelling:
                    self._records.release(
                        operation.id, self.owner, self._store.clock.now() + 1, f"It waits, since {reason}."
                    )
                else:
                    self._halt(operation, plan, reason)
            else:
                if resumed:
                    restore_leftovers(self.client(operation), operation.id, plan)
                self._carry_out(operation, plan)
        if self._stopping.is_set():
            self._interrupted.append(operation.id)
        del self._threads[operation.id]

    def _carry_out(self, operation: Operation, plan: Plan) -> None:
        if plan.partial_count and (counted := self._count(operation, plan)):
            plan = counted
        if plan.partial_count:
            return
        # A later start takes only what was counted, so with nothing counted there is nothing to wait for.
        waits = operation.scheduled and plan.total and not operation.cancelling
        if waits and not self._start_now(operation, plan):
            return
        steps = self._steps(operation, plan)
        if ending := Runner(steps, self._stopping).run():
            self._end(operation, plan, ending)
            if ending.settled:
                steps.batches.receipt.close()

    def _steps(self, operation: Operation, plan: Plan) -> Steps:
        return steps_for(Execution(self._catalog, self._store, operation, plan))

    def _start_now(self, operation: Operation, plan: Plan) -> bool:
        """Tells whether a scheduled operation is to start. If not, it is left with no owner and no thread."""
        now, start_at = self._store.clock.now(), operation.start_at or 0
        if now < start_at:
            self._steps(operation, plan).prepare()
            self._records.release(operation.id, self.owner, start_at, None)
        elif ALL in self._store.policies.stops():
            self._records.release(operation.id, self.owner, now + 1, wording.HELD_BY_SWITCH)
        else:
            plan = replace(plan, dead_before=plan.selection(self._catalog).length())
            values = {"start_at": None, "started_at": now, "note": None, "plan": codec.dump(plan)}
            return self._records.report(operation.id, self.owner, **values) is not None
        return False

    def _count(self, operation: Operation, plan: Plan) -> Plan | None:
        """Completes a plan whose count was too long for its request. None if it is not to go on."""
        selection, note = plan.selection(self._catalog), "Counting what matches."
        while plan.partial_count and not self._stopping.is_set():
            current = self._records.report(operation.id, self.owner, note=note)
            if current is None:
                return None
            try:
                if current.cancelling:
                    self._end(operation, plan, Ending(Status.CANCELLED, Progress()))
                    return None
                plan, note = count_on(selection, plan, 0.2, self._store.scratch), "Counting what matches."
                check_copy_fits(self._catalog, plan)
            except (Unreachable, Busy) as error:
                note = str(error)
                self._stopping.wait(0.2)
            except Conflict as problem:
                self._end(operation, plan, Ending(Status.FAILED, Progress(), str(problem)))
                return None
        if plan.partial_count:
            return None
        values = {
            "plan": codec.dump(plan),
            "total": plan.total,
            "summary": wording.summary(plan),
            "note": None,
        }
        return plan if self._records.report(operation.id, self.owner, **values) else None

    def _read_only(self, plan: Plan) -> str | None:
        """Returns why the plan may no longer write, if the config has changed since it was made."""
        if self._settings.read_only:
            return "qdeck is in read-only mode"
        queues = [plan.queue, *([plan.target.queue] if plan.target else [])]
        return next(
            (f"the queue {each.name!r} is read-only" for each in queues if self._catalog.is_read_only(each)),
            None,
        )

    def _halt(self, operation: Operation, plan: Plan, reason: str) -> None:
        """Fails an operation without writing to Redis. A qdeck that may write tidies up after it later."""
        if not operation.running:
            return
        progress, key = codec.load(Progress, operation.progress), plan.source.key
        with suppress(Unreachable, Refused):
            progress = Receipt(self.client(operation), operation.id, key, key).read(progress) or progress
        self._end(
            operation,
            plan,
            Ending(Status.FAILED, progress, f"Halted: {reason}.", settled=bool(plan.partial_count)),
        )

    def _end(self, operation: Operation, plan: Plan, ending: Ending) -> None:
        if ending.settled:
            self._resample(plan.queue)
            if plan.target and plan.target.queue.id != plan.queue.id:
                self._resample(plan.target.queue)
        now, progress = self._store.clock.now(), ending.progress
        undo_until = now + undo_window(self._catalog, plan)
        values = counts(progress) | {
            "status": ending.status,
            "note": ending.note,
            "unsettled": not ending.settled,
        }
        values["run_id"] = progress.run_id if progress.batch and progress.changed else None
        if operation.running:
            kept = (plan.undo or plan.keeps_copy) and (progress.changed or not ending.settled)
            values |= {"ended_at": now, "trash_until": undo_until if kept else None}
            # An undo's record of what it restored is needed for as long as the copies may be.
            values["prune_at"] = max(undo_until, now + POLICY_COPY_KEPT) if plan.recalls else undo_until
        if operation.undoes and (operation.running or ending.status != operation.status):
            if plan.recalls:
                self._end_recall(plan, ending, undo_until)
            else:
                self._end_undo(operation.undoes, ending, undo_until)
        self._records.report(operation.id, self.owner, owned_until=now + SETTLE_AGAIN, **values)
        self._store.scratch.drop_manifest(operation.id)
        if plan.upload:
            self._store.scratch.drop_upload(plan.upload)

    def _end_undo(self, original_id: str, ending: Ending, undo_until: float) -> None:
        if ending.status is Status.DONE and not ending.progress.refused:
            self._records.update(original_id, trash_until=None, prune_at=undo_until)
        else:
            # Part of the trash is left, so the original can be undone again, or swept.
            self._records.update(original_id, undone_by=None, trash_until=undo_until, prune_at=undo_until)

    def _end_recall(self, plan: Plan, ending: Ending, undo_until: float) -> None:
        """Frees the copies of the undone requeues, except those with messages still unaccounted for."""
        for each in self._records.requeues(plan.recalls):
            original = self._records.get(each.id)
            restored_all = plan.restores_taken and not (each.outcomes.held or ending.progress.refused)
            complete = not each.unaccounted or (restored_all and each.outcomes.total < each.changed)
            if ending.status is Status.DONE and complete:
                with suppress(Unreachable, Refused):
                    self.empty_trash(original)
                    continue
            self._records.update(each.id, undone_by=None, trash_until=original.trash_until or undo_until)
