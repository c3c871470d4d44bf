"""What every kind of operation gives its driver."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from queues.broker.batches import Batches, Progress
from queues.broker.keys import own_key
from queues.catalog.catalog import Catalog
from queues.model.queue import Bin, End, Kind
from queues.operations.plan import Plan
from queues.store import Store
from queues.store.operations import Operation

TRASH_GRACE = 86400


def trash_bins(plan: Plan, operation_id: str) -> tuple[Bin, Bin]:
    """Where an operation keeps what it removes: as it was in its bin, or as a list of records."""
    bin = plan.bins[0]
    bare = replace(bin, key=own_key(bin.key, operation_id, "trash"))
    return bare, Bin(own_key(bin.key, operation_id, "records"), Kind.LIST, End.LEFT)


@dataclass(frozen=True)
class Execution:
    catalog: Catalog
    store: Store
    operation: Operation
    plan: Plan
    resumed: bool = False


class Steps(ABC):
    """Each step is bounded, and may be repeated after any failure: progress is all its state."""

    def __init__(self, execution: Execution) -> None:
        self.execution, self.plan, self.client = (
            execution,
            execution.plan,
            execution.catalog.clients[execution.plan.queue.server],
        )
        target = self.plan.target.bin.key if self.plan.target else None
        self.batches = Batches(
            self.client, execution.operation.id, self.plan.bins[0].key, target, execution.resumed
        )
        self.note: str | None = None
        """What it is waiting for, if anything."""

    @property
    def must_finish(self) -> bool:
        """Whether messages may be out of their bins, so that giving up would strand them."""
        return self.plan.sift or self.batches.in_transit

    @abstractmethod
    def next(self, progress: Progress) -> Progress: ...

    def wind_up(self, progress: Progress) -> Progress | None:
        """A step of what must be done however the operation ends. None once there is no more."""
        return None
