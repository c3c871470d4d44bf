"""Where operations are started, undone and cancelled, and taken over from workers that have died."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from queues import codec
from queues.broker.batches import Progress
from queues.broker.link import Link
from queues.catalog import Catalog
from queues.errors import Conflict, Forbidden, Problem
from queues.model import Queue, digest
from queues.operations import wording
from queues.operations.orders import Order
from queues.operations.planning import Bounds, Plan, make_plan
from queues.operations.running import Ending, drive, tally
from queues.operations.steps import Steps, trash_bins
from queues.operations.undoing import UndoSteps, plan_undo
from queues.store.operations import OWNERSHIP, Operation, OperationRecords, Status

BRIEF = 0.5
"""How long a request waits for its operation, so that a small one is answered as done."""
TRASH_GRACE = 86400


class Desk:
    def __init__(
        self,
        catalog: Catalog,
        records: OperationRecords,
        owner: str,
        stopping: threading.Event,
        resample: Callable[[Queue], None],
    ) -> None:
        self.records = records
        self._catalog, self._owner, self._stopping, self._resample = catalog, owner, stopping, resample
        self._settings = catalog.settings
        self._threads: dict[str, threading.Thread] = {}

    def preview(self, order: Order) -> Plan:
        """What an order would do. It changes nothing in Redis."""
        return self._plan(order, None)

    def start(self, order: Order, actor: str, bounds: Bounds | None = None) -> Operation:
        self._check_writable()
        request = digest(order.model_dump_json().encode())
        key = f"given:{digest(order.key.encode())}" if order.key else None
        operation = self.records.with_key(key) if key else None
        operation = operation or self._begin(self._plan(order, bounds), actor, key, request)
        if operation.request != request:
            raise Conflict("That key has been used for a different operation. Use a new key.")
        return self.wait(operation.id, BRIEF)

    def undo(self, id: str, actor: str) -> Operation:
        """Asking twice answers the first undo."""
        self._check_writable()
        original = self.records.get(id)
        if original.undone_by:
            return self.records.get(original.undone_by)
        plan = codec.load(Plan, original.plan)
        if original.running:
            raise Conflict("That operation is still running. Cancel it or let it finish first.")
        if not plan.trash:
            raise Conflict("Only a delete or trim that kept its trash can be undone.")
        if not original.undoable:
            raise Conflict("Nothing is left to undo: the trash was empty, or its time has passed.")
        undo = plan_undo(self._link(original), plan, id)
        return self.wait(self._begin(undo, actor, None, "", undoes=id).id, BRIEF)

    def cancel(self, id: str) -> Operation:
        self._check_writable()
        if self.records.get(id).running:
            self.records.update(id, cancelling=True)
        return self.wait(id, BRIEF)

    def free(self, id: str) -> Operation:
        """Gives up the undo, to free the trash's memory now."""
        self._check_writable()
        operation = self.records.get(id)
        link = self._link(operation)
        if not self.records.give_up_undo(id):
            raise Conflict("That operation holds no trash that could be freed now.")
        self._empty_trash(link, operation)
        return self.records.get(id)

    def wait(self, id: str, seconds: float) -> Operation:
        # Another request may have listed the thread and not yet started it.
        if (thread := self._threads.get(id)) and thread.is_alive():
            thread.join(seconds)
        return self.records.get(id)

    def keep_own(self) -> None:
        """Shows that this worker's operations are alive. Call it every second."""
        if running := list(self._threads):
            self.records.renew(running, self._owner)

    def tend(self, link: Link) -> None:
        """Resumes orphaned operations, and frees trash whose undo window has passed."""
        if self._settings.read_only:
            return
        for operation in self.records.adopt(link.id, self._owner):
            self._run(operation)
        for operation in self.records.expired_trash(link.id):
            self._empty_trash(link, operation)

    def hand_over(self) -> None:
        """On the way out, after `stopping` is set: lets another worker resume at once."""
        running = dict(self._threads)
        for thread in running.values():
            thread.join(2)
        if running:
            self.records.renew(list(running), self._owner, 0)

    def _check_writable(self) -> None:
        if self._settings.read_only:
            raise Forbidden("qdeck is in read-only mode.")

    def _link(self, operation: Operation) -> Link:
        link = self._catalog.links.get(operation.server)
        if link is None or link.id != operation.server_id:
            raise Conflict("That operation ran on a Redis server that this qdeck is not connected to.")
        return link

    def _plan(self, order: Order, bounds: Bounds | None) -> Plan:
        queue = self._catalog.examined(self._catalog.find(order.queue, order.server, order.layout))
        if order.pop and queue.bins[queue.home][0].head is None:
            queue = self._catalog.remember_end(queue, order.pop)
        elif order.pop and queue.bins[queue.home][0].head != order.pop.replace("min", "left").replace(
            "max", "right"
        ):
            raise Conflict(f"`pop` contradicts the consuming end that is known for {queue.name!r}.")
        return make_plan(self._catalog.links[queue.server], queue, order, bounds)

    def _begin(
        self, plan: Plan, actor: str, key: str | None, request: str, undoes: str | None = None
    ) -> Operation:
        id, queue = secrets.token_hex(6), plan.queue
        operation = self.records.add(
            Operation(
                id=id,
                key=key or id,
                request=request,
                server_id=self._catalog.links[queue.server].id,
                server=queue.server,
                layout=queue.layout,
                queue=queue.name,
                queue_id=queue.id,
                state=plan.state,
                action=plan.action,
                summary=wording.summary(plan),
                actor=actor,
                started_at=time.time(),
                total=plan.total,
                plan=codec.dump(plan),
                progress=codec.dump(Progress()),
                owner=self._owner,
                owned_until=time.time() + OWNERSHIP,
                undoes=undoes,
            )
        )
        if operation.id == id:
            self._run(operation)
        return operation

    def _run(self, operation: Operation) -> None:
        def work() -> None:
            try:
                link, plan = self._link(operation), codec.load(Plan, operation.plan)
                steps = (
                    UndoSteps(link, plan, operation.id, operation.undoes)
                    if operation.undoes
                    else Steps(link, plan, operation.id, int(self._settings.undo_window) + TRASH_GRACE)
                )
                if ending := drive(operation, steps, self.records, self._stopping):
                    # With the store down the operation stays running, and is ended by whoever adopts it.
                    with suppress(Problem):
                        self._end(operation, plan, ending)
                        steps.batches.close()
            finally:
                del self._threads[operation.id]

        thread = threading.Thread(target=work, name=f"operation {operation.id}", daemon=True)
        if self._threads.setdefault(operation.id, thread) is thread:
            thread.start()

    def _end(self, operation: Operation, plan: Plan, ending: Ending) -> None:
        if ending.certain:
            self._resample(plan.queue)
        if operation.undoes and (ending.status is not Status.DONE or ending.progress.refused):
            # Part of the trash is left, so the original can be undone again, or swept.
            self.records.update(operation.undoes, undone_by=None)
        elif operation.undoes:
            self.records.update(operation.undoes, trash_until=None)
        kept = plan.trash and (ending.progress.changed or not ending.certain)
        self.records.report(
            operation.id,
            self._owner,
            status=ending.status,
            note=ending.note,
            ended_at=time.time(),
            trash_until=time.time() + self._settings.undo_window if kept else None,
            **tally(ending.progress),
        )

    def _empty_trash(self, link: Link, operation: Operation) -> None:
        link.call("UNLINK", *(bin.key for bin in trash_bins(codec.load(Plan, operation.plan), operation.id)))
        self.records.update(operation.id, trash_until=None)
