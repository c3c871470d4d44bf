"""What every strategy gives the runner."""

from abc import ABC, abstractmethod

from queues.broker.batches import Batches
from queues.broker.progress import Progress
from queues.broker.trash import TrashBins
from queues.catalog.catalog import Catalog
from queues.layouts import layout_of
from queues.operations.copies import POLICY_COPY_KEPT, Copy
from queues.operations.plan import Plan
from queues.store import Store
from queues.store.operations import Operation

TRASH_GRACE = 86400
"""Expiry is only a backstop: it frees a big key on Redis's main thread, so qdeck unlinks the trash first."""


class Execution:
    """One worker's attempt to carry out an operation, with what all its steps share."""

    def __init__(self, catalog: Catalog, store: Store, operation: Operation, plan: Plan) -> None:
        self.catalog, self.store, self.operation, self.plan = catalog, store, operation, plan
        self.client, self.layout = catalog.clients[plan.queue.server], layout_of(plan.queue)
        target = plan.target.bin.key if plan.target else None
        self.batches = Batches(self.client, operation.id, plan.source.key, target)
        self.trash = TrashBins.of(plan.bins[0], operation.undoes or operation.id)


def undo_window(catalog: Catalog, plan: Plan) -> float:
    """Returns the seconds for which an undo is possible. A policy may run unwatched, so it gets a day."""
    return max(catalog.settings.undo_window, POLICY_COPY_KEPT if plan.policy_id else 0)


def trash_keys(plan: Plan, operation_id: str) -> list[bytes]:
    if plan.keeps_copy:
        return [Copy(plan.bins, operation_id).bin.key]
    return [bin.key for bin in TrashBins.of(plan.bins[0], operation_id)]


class Steps(ABC):
    """Carries out a plan in bounded steps. Each relies only on the progress, so it is safe to repeat."""

    def __init__(self, execution: Execution) -> None:
        self.execution, self.plan = execution, execution.plan
        self.client, self.layout = execution.client, execution.layout
        self.batches, self.trash = execution.batches, execution.trash
        self.note: str | None = None
        """What it is waiting for, if anything."""
        self.outcome: str | None = None
        """What has come of it, where counts cannot say that. It takes the place of the plan's caveats."""

    @abstractmethod
    def next(self, progress: Progress) -> Progress: ...

    def prepare(self) -> None:  # noqa: B027
        """Notes in the store what is selected, for an operation that starts later."""

    def reset(self) -> None:  # noqa: B027
        """Forgets whatever it has read, since Redis is at another batch than was thought."""

    def wind_up(self, progress: Progress) -> Progress | None:
        """A step of what must be done however the operation ends. None once there is no more."""
        return None

    def finish(self, progress: Progress) -> Progress:
        return self.batches.finish(progress, self.plan.source, self._expiries(progress)) or progress

    def _expiries(self, progress: Progress) -> dict[bytes, int]:
        """Returns the seconds to live of the trash's keys. They get none if Redis evicts keys that expire."""
        plan, operation = self.plan, self.execution.operation
        keeps_trash = plan.undo or plan.keeps_copy or (operation.undoes and not plan.recalls)
        if not keeps_trash or self.batches.receipt.replicas.node.evicts_expiring_keys:
            return {}
        seconds = int(undo_window(self.execution.catalog, plan)) + TRASH_GRACE
        return dict.fromkeys(trash_keys(plan, operation.undoes or operation.id), seconds)
