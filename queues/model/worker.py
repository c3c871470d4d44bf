"""A queue's workers, and the messages that they hold."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from queues.model.queue import Queue, State

HEARD_FOR = 60
"""Seconds after which what the leader last heard of workers is out of date."""


class Hold(NamedTuple):
    """Who has an active message, and since when. What is not known is None."""

    worker: str | None = None
    since: float | None = None


@dataclass(frozen=True)
class Worker:
    name: str
    held: int = 0
    held_since: float | None = None
    """When it took the message that it has had longest."""
    moved_at: float | None = None
    """When it last took or finished one, or gave another sign of life."""
    alive: bool | None = None
    details: str = ""
    group: str | None = None
    """Of a stream's consumer."""
    abandoned: int = 0
    """Of those that it holds, the jobs that nobody is running. An earlier worker of its name left them."""
    processes: int = 1
    """How many workers are connected under this name, where a framework lets them share one."""
    queues: tuple[str, ...] | None = None
    """The names of the queues that it serves, or None if it does not say."""
    heard: bool = False
    """It is known only by what it publishes, so the jobs that it runs cannot be listed or requeued."""

    @property
    def stranded(self) -> int:
        """The messages that it holds and nobody is running."""
        return self.held if self.alive is False else self.abandoned

    @classmethod
    def holding(
        cls, name: str, holds: Iterable[Hold], moved_at: float | None, alive: bool | None, details: str = ""
    ) -> "Worker":
        own = [hold.since for hold in holds if hold.worker == name]
        return cls(name, len(own), min(filter(None, own), default=None), moved_at, alive, details)


def heard_for(queue: Queue, heard: Iterable[Worker], age: float) -> list[Worker]:
    """Returns those that serve a queue or may, among the workers that were heard so many seconds ago."""
    if age > HEARD_FOR or State.WAITING not in queue.bins:
        return []
    return [each for each in heard if each.queues is None or queue.name in each.queues]


@dataclass(frozen=True, slots=True)
class Holding:
    """What the sampler has seen of one processing list, which records no times itself."""

    key: str
    """A digest of the list's key."""
    seen: float
    moved_at: float
    since: dict[str, float]
    """For the digest of each element, when it was first seen there."""
    copies: dict[str, int] = field(default_factory=dict)
    """Of those that stand there more than once."""
