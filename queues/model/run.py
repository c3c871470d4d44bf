"""Runs of jobs, and what is counted of them. A run is one attempt at a job."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from queues.model.histogram import Histogram
from queues.model.worker import Worker

NO_QUEUE = ""
"""In place of a queue's id, where a framework does not say on which queue a job ran."""
NO_TYPE = ""
"""In place of a job type's name, where that is not known."""
OTHER_TYPES = "(other)"
"""The name that stands for all job types beyond the limit on their number."""


class RunOutcome(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    """The job's last attempt has failed."""
    RETRIED = "retried"
    """The attempt did not succeed, and another follows it."""


class Run(NamedTuple):
    """A run that has ended, as a layout reports it. Nothing in it is masked yet. What is unknown is None."""

    queue_id: str
    type: str
    id: str
    outcome: RunOutcome
    ended_at: float
    run_seconds: float | None = None
    wait_seconds: float | None = None
    """From when the job could first have been taken for this attempt, until it was."""
    worker: str | None = None
    error: str | None = None
    """It may include a traceback."""
    data: Any = None
    """The job's arguments or data, as text or as parsed JSON. So is the result."""
    result: Any = None
    whole_data: Any = None
    """All the data, where `data` is a summary. It is not kept, but its secrets are hidden in the rest."""


@dataclass(slots=True)
class RunFigures:
    """What is counted of one job type over some time."""

    succeeded: int = 0
    failed: int = 0
    retried: int = 0
    unknown: int = 0
    """Runs of which the source does not tell the outcome."""
    arrived: int = 0
    """New jobs, where the source tells of them."""
    run_time: Histogram = field(default_factory=Histogram)
    wait: Histogram = field(default_factory=Histogram)

    @property
    def judged(self) -> int:
        """The runs whose outcome is known."""
        return self.succeeded + self.failed + self.retried

    @property
    def runs(self) -> int:
        return self.judged + self.unknown

    @property
    def failure_share(self) -> float | None:
        """The share of attempts that did not succeed, whether or not another followed."""
        return (self.failed + self.retried) / self.judged if self.judged else None

    @property
    def has_only_failures(self) -> bool:
        return bool(self.judged) and not self.succeeded

    def add(self, run: Run) -> None:
        if run.outcome is RunOutcome.SUCCEEDED:
            self.succeeded += 1
        elif run.outcome is RunOutcome.FAILED:
            self.failed += 1
        else:
            self.retried += 1
        if run.run_seconds is not None:
            self.run_time.add(run.run_seconds)
        if run.wait_seconds is not None:
            self.wait.add(run.wait_seconds)

    def merge(self, other: "RunFigures") -> None:
        self.succeeded += other.succeeded
        self.failed += other.failed
        self.retried += other.retried
        self.unknown += other.unknown
        self.arrived += other.arrived
        self.run_time.merge(other.run_time)
        self.wait.merge(other.wait)

    @classmethod
    def total(cls, parts: Iterable["RunFigures"]) -> "RunFigures":
        total = cls()
        for part in parts:
            total.merge(part)
        return total


class RunCount(NamedTuple):
    """Figures that a layout reports with no single runs: arrivals, or a framework's own totals."""

    queue_id: str
    type: str
    at: float
    figures: RunFigures


class RunGap(NamedTuple):
    """A time in which runs may have been missed. With NO_QUEUE it holds for all queues of its layout."""

    queue_id: str
    start: float
    end: float


@dataclass(frozen=True)
class RunCoverage:
    """What a layout can tell of one queue's runs at present."""

    counts: bool = True
    """If not, nothing is recorded, and the other flags mean nothing."""
    outcomes: bool = True
    types: bool = True
    times: bool = True
    arrivals: bool = False
    single_runs: bool = True
    note: str | None = None
    """Sentences for the page, on what is missing or inexact and how to get it."""
    remedy: str | None = None
    """The name of an action that gives what is missing."""


@dataclass
class RunBatch:
    """What a layout has found since it was last asked. All of it is stored together, or none."""

    runs: list[Run] = field(default_factory=list)
    counts: list[RunCount] = field(default_factory=list)
    gaps: list[RunGap] = field(default_factory=list)
    cursors: dict[str, str | None] = field(default_factory=dict)
    """Those that have moved, by a name that the layout chooses. None deletes one."""
    coverage: Mapping[str, RunCoverage] = field(default_factory=dict)
    """By queue id, or NO_QUEUE. A queue that is left out keeps what it had."""
    skipped: dict[str, int] = field(default_factory=dict)
    """How many records could not be used, by a reason from a fixed few, such as "malformed"."""
    workers: list[Worker] | None = None
    """All the workers that are known only by what they publish. None leaves the stored ones as they are."""
    more: bool = False
    """More is ready to be read at once."""

    def skip(self, reason: str, records: int = 1) -> None:
        self.skipped[reason] = self.skipped.get(reason, 0) + records


@dataclass(frozen=True)
class JobType:
    """The jobs of one name on one queue."""

    id: int
    server_id: str
    layout: str
    queue_id: str
    queue: str | None
    name: str
    """It is masked. It may be NO_TYPE or OTHER_TYPES, or have a star in place of an id."""
    first_at: float
    last_at: float
    """This and `first_at` are the starts of the minutes of its last and first figures."""


class StoredRun(NamedTuple):
    """A run as it is kept: masked, and cut to size."""

    type_id: int
    id: str
    outcome: RunOutcome
    at: float
    """When it started or, if that is not known, when it ended."""
    ended_at: float
    run_seconds: float | None
    wait_seconds: float | None
    worker: str | None
    error: str | None
    preview: str | None
    result: str | None
    number: int | None = None
    """The store gives it. Later stored runs have higher ones."""

    @property
    def started_at(self) -> float | None:
        return None if self.run_seconds is None else self.at
