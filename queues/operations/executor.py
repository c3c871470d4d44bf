"""The threads that run this worker's operations, and the upkeep that the leading worker does."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from queues import codec
from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import Conflict, Problem
from queues.model.queue import Queue
from queues.operations.order import Action
from queues.operations.plan import UNDO, Plan
from queues.operations.refailures import RefailureWatch
from queues.operations.runner import Ending, Runner, tally
from queues.operations.steps.base import Execution, Steps, trash_bins
from queues.operations.steps.pick import MovingSteps
from queues.operations.steps.restore import UndoSteps
from queues.operations.uploads import AddingSteps
from queues.store import Store
from queues.store.operations import Operation, Status

_STEPS: dict[str, type[Steps]] = {UNDO: UndoSteps, Action.ADD: AddingSteps}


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
        self._returns = RefailureWatch(catalog, store)
        self._swept_at = 0.0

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

    def join(self, id: str, seconds: float) -> None:
        # Another request may have listed the thread and not yet started it.
        if (thread := self._threads.get(id)) and thread.is_alive():
            thread.join(seconds)

    def keep_own(self) -> None:
        """Shows that this worker's operations are alive. Call it every second."""
        if running := list(self._threads):
            self._records.renew(running, self.owner)

    def tend(self, client: Client) -> None:
        """Resumes orphaned operations, frees old trash, and counts what has come back."""
        if not (self._settings.read_only or client.read_only):
            for operation in self._records.adopt(client.id, self.owner):
                self.run(operation, resumed=True)
            for operation in self._records.expired_trash(client.id):
                self.empty_trash(operation)
        self._returns.look(client)
        if time.time() - self._swept_at > 300:
            self._swept_at = time.time()
            self._store.scratch.sweep()

    def empty_trash(self, operation: Operation) -> None:
        bins = trash_bins(codec.load(Plan, operation.plan), operation.id)
        self.client(operation).call("UNLINK", *(bin.key for bin in bins))
        self._records.update(operation.id, trash_until=None)

    def hand_over(self) -> None:
        """On the way out, after `stopping` is set: lets another worker resume at once."""
        running = list(self._threads)
        for id in running:
            self.join(id, 2)
        if running:
            self._records.renew(running, self.owner, 0)

    def _work(self, operation: Operation, resumed: bool) -> None:
        try:
            # With the store down the operation stays running, and is ended by whoever adopts it.
            with suppress(Problem):
                plan = codec.load(Plan, operation.plan)
                steps = _STEPS.get(plan.action, MovingSteps)(
                    Execution(self._catalog, self._store, operation, plan, resumed)
                )
                if ending := Runner(steps, self._stopping).drive():
                    self._end(operation, steps.plan, ending)
                    steps.batches.close()
        finally:
            del self._threads[operation.id]

    def _end(self, operation: Operation, plan: Plan, ending: Ending) -> None:
        if ending.certain:
            self._resample(plan.queue)
            if plan.target and plan.target.queue.id != plan.queue.id:
                self._resample(plan.target.queue)
        if operation.undoes and (ending.status is not Status.DONE or ending.progress.refused):
            # Part of the trash is left, so the original can be undone again, or swept.
            self._records.update(operation.undoes, undone_by=None)
        elif operation.undoes:
            self._records.update(operation.undoes, trash_until=None)
        kept = plan.trash and (ending.progress.changed or not ending.certain)
        self._records.report(
            operation.id,
            self.owner,
            status=ending.status,
            note=ending.note,
            ended_at=time.time(),
            trash_until=time.time() + self._settings.undo_window if kept else None,
            **tally(ending.progress),
        )
        if plan.upload:
            self._store.scratch.drop_upload(plan.upload)
