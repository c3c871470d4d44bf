"""How a layout writes a new job."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from queues.broker.client import Client
from queues.model.change import Change
from queues.model.message import Entry
from queues.model.queue import Bin, Queue


@dataclass(frozen=True)
class NewJob:
    name: str
    data: bytes
    """JSON, in the form that `AddsJobs.empty_data` has."""
    options: dict[str, Any] = field(default_factory=dict)
    """The framework's own options. A layout writes only those that are safe to repeat."""
    id: str = ""
    """It is chosen before the operation starts, so that a batch that is sent again is the same job."""


class AddsJobs(ABC):
    """The capability of a layout whose jobs are JSON, so that qdeck can write one as a producer would."""

    empty_data: str
    new_job_note: str
    """A sentence on what the application's own call would do, and this does not."""

    def new_job_id(self) -> str:
        return str(uuid4())

    def check_data(self, data: object) -> None:  # noqa: B027
        """Raises Invalid for a value that a worker could not run."""

    @abstractmethod
    def copy_of(self, client: Client, queue: Queue, bin: Bin, entry: Entry) -> NewJob:
        """Returns what a job would be added again with, and raises Conflict if that is not known."""

    @abstractmethod
    def add_job(self, client: Client, queue: Queue, job: NewJob, front: bool) -> Change: ...
