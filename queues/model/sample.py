"""What the sampler measures, and what history keeps of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from queues.model.queue import Queue, State


@dataclass(frozen=True)
class Head:
    """The message at an end that workers may take from."""

    digest: str
    size: int
    since: float
    seen: float
    """It stood there from `since` to `seen`, at least."""
    time: float | None = None


@dataclass(frozen=True)
class Trend:
    """What a queue's samples say together. It also carries what the next sampler needs to go on."""

    backlog: int
    shift: int = 0
    """How much of the backlog's change was operators' doing."""
    rate: float | None = None
    """Net messages a minute. 0 if the change is within the noise; None with too few samples."""
    oldest: float | None = None
    oldest_exact: bool = False
    stalled: float = 0
    shrank_at: float | None = None
    new_dead: int = 0
    dead_grew_at: float | None = None


@dataclass(frozen=True)
class Reading:
    """One queue in a sample. A state that is unknown or does not apply has no count."""

    server: str
    layout: str
    name: str
    id: str
    configured: bool = False
    evident: bool = False
    counts: dict[State, int] = field(default_factory=dict)
    overdue: int | None = None
    error: str | None = None
    backlog: int | None = None
    """What workers could take now: the waiting messages, or in a lone delayed set the overdue ones."""
    heads: tuple[Head, ...] = ()
    dead_ends: tuple[Head, ...] = ()
    """The left and right end of a dead list whose order has yet to be observed."""
    trend: Trend | None = None
    workers: int | None = None
    """Live workers, where the framework records them."""
    paused: bool = False
    requeues: bool = True
    """Whether its dead letters can be requeued."""
    elsewhere: tuple[State, ...] = ()

    @classmethod
    def of(cls, queue: Queue, **values: Any) -> "Reading":
        values = {
            "evident": queue.evident,
            "elsewhere": queue.elsewhere,
            "requeues": not queue.refusal(State.DEAD, "requeue"),
            **values,
        }
        return cls(queue.server, queue.layout, queue.name, queue.id, queue.configured, **values)


@dataclass(frozen=True)
class Vitals:
    """What INFO says that bears on the safety of queues."""

    version: str
    used: int
    limit: int
    policy: str
    evicted: int
    blocked: int
    appending: bool
    save_failed: bool
    rate: float | None = None
    """Bytes a minute, as a trend's rate."""


@dataclass(frozen=True)
class Concern:
    """An alert that is firing, in today's numbers."""

    text: str
    since: float


@dataclass(frozen=True)
class Sample:
    """The queues of one server at one instant. With an error, the readings are the last good ones."""

    at: float
    good_at: float | None
    readings: tuple[Reading, ...]
    error: str | None = None
    notes: tuple[str, ...] = ()
    """Trouble that leaves the counts good."""
    took: float = 0
    recorded_at: float | None = None
    """For a worker's own stand-in for a stale sample: when the stored one was taken."""
    vitals: Vitals | None = None
    concerns: dict[str, dict[str, Concern]] = field(default_factory=dict)
    """By queue id, or "" for the server itself; then by rule id."""

    @cached_property
    def by_id(self) -> dict[str, Reading]:
        return {reading.id: reading for reading in self.readings}


@dataclass(frozen=True, slots=True)
class Point:
    """A queue over one step of its history: the highest of each figure, so that spikes survive."""

    at: int
    waiting: int | None = None
    delayed: int | None = None
    active: int | None = None
    dead: int | None = None
    backlog: int | None = None
    oldest: int | None = None
    stalled: int | None = None
    floor: int | None = None
    """The lowest backlog, less operators' doing."""
