"""The capabilities of layouts whose workers take commands."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from queues.broker.client import Client
from queues.model.message import Entry
from queues.model.queue import Bin, Queue, State
from queues.model.worker import JobRef, Worker, WorkerDrain


class CommandOutcome(NamedTuple):
    """What a worker answered or was seen to do, in sentences, and whether that is what was asked."""

    worked: bool
    text: str


class StopsJobs(ABC):
    stoppable_states: tuple[State, ...] = (State.ACTIVE,)

    @abstractmethod
    def job_ref(self, client: Client, queue: Queue, bin: Bin, entry: Entry) -> JobRef:
        """Names the job of an entry whose body has been read."""

    @abstractmethod
    def check_stop(self, client: Client, queue: Queue, jobs: Sequence[JobRef]) -> list[str]:
        """Returns what the framework will do, or raises Conflict if it cannot stop one of the jobs."""

    @abstractmethod
    def stop(self, client: Client, queue: Queue, jobs: Sequence[JobRef]) -> list[CommandOutcome]:
        """Returns an outcome for each job. Its text follows the job's name, as in "was stopped."."""


class DrainsWorkers(ABC):
    """A worker can be told to finish what it has, and to take nothing more."""

    @abstractmethod
    def check_drain(self, client: Client, queue: Queue, worker: Worker) -> list[str]:
        """Returns what the framework will do, or raises Conflict."""

    @abstractmethod
    def drain(
        self, client: Client, queue: Queue, name: str, remember: Callable[[WorkerDrain], None]
    ) -> CommandOutcome:
        """`remember` stores what an undrain will need. It is called before the worker is told."""

    def ask_for_worker(self, client: Client, queue: Queue, name: str) -> Worker | None:
        """Looks for a worker that is not listed, among those that share the queue's key prefix."""
        return None


class UndrainsWorkers(DrainsWorkers):
    @abstractmethod
    def undrain(self, client: Client, queue: Queue, drain: WorkerDrain) -> CommandOutcome: ...

    @abstractmethod
    def note_drains(self, client: Client, drains: Mapping[tuple[str, str], float]) -> None:
        """Tells the leader's counts when each worker was drained, by its key prefix and name."""


def happens_within(seconds: float, check: Callable[[], object]) -> bool:
    """Waits for something that a worker does."""
    deadline, rest = time.monotonic() + seconds, 0.05
    while not check():
        if time.monotonic() > deadline:
            return False
        time.sleep(rest)
        rest = min(2 * rest, 0.5)
    return True
