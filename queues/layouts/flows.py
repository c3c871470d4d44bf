"""How a layout describes jobs that wait for other jobs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from queues.broker.client import Client
from queues.model.message import Entry
from queues.model.queue import Queue, State


@dataclass(frozen=True)
class ChildCounts:
    """What has become of a parent's children."""

    total: int
    pending: int
    """Those that it waits for. The next three count some of them."""
    failed: int = 0
    gone: int = 0
    stuck: int = 0
    """They are parents that can never run."""
    failed_parent: int = 0
    """Their failure fails the parent, which no longer waits for them."""
    ignored: int = 0
    """They have failed, and the parent goes on without them."""
    is_lower_bound: bool = False
    """Not all pending children were read, so more may have failed, be gone or be stuck."""

    @property
    def can_never_run(self) -> bool:
        """Whether a parent that is waiting for its children will do so until somebody acts."""
        return bool(self.failed or self.gone or self.stuck or not self.pending)


class JobPlace(NamedTuple):
    state: State
    part: int
    entry: Entry


@dataclass
class FlowJob:
    """One job of a flow's tree. Nothing in it is masked."""

    id: bytes
    queue: Queue | None
    """None if its queue is not known. The id is then the job's whole key."""
    body: bytes | None = None
    """Its name, data and error as a document. None if the job is gone."""
    place: JobPlace | None = None
    counts: ChildCounts | None = None
    children: list["FlowJob"] = field(default_factory=list)
    """Some of them, those in trouble first."""
    is_asked_for: bool = False


class HasFlows(ABC):
    """Each method takes a bounded number of commands and round trips, however large a flow is."""

    @abstractmethod
    def child_counts(self, client: Client, queue: Queue, bodies: Sequence[bytes]) -> list[ChildCounts | None]:
        """Takes parents as `bodies` shows them. The answer is None where Redis does not say."""

    @abstractmethod
    def flow(self, client: Client, queues: Sequence[Queue], queue: Queue, id: bytes) -> FlowJob | None:
        """Returns the top of the tree that a job is in, or None. `queues` are all the layout's."""
