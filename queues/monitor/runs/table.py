"""The rows of the Jobs table, and their order."""

import fnmatch
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from queues.model.queue import Queue
from queues.model.run import JobType, RunFigures
from queues.monitor.runs.harm import Harm, HarmLevel
from queues.monitor.runs.notes import RecordingNote
from queues.monitor.runs.recording import RunRecording
from queues.monitor.time_range import TimeRange


class JobTypesQuery(TimeRange):
    queue: str | None = Field(None, description="By default all queues.")
    server: str | None = None
    layout: str | None = None
    q: str = Field("", max_length=500, description="Text or a glob, for the name of the type or its queue.")
    sort: Literal["harm", "name", "runs", "failures", "wait", "run"] = "harm"

    def keeps(self, job_type: JobType) -> bool:
        text = self.q.strip().casefold()
        names = (job_type.name.casefold(), (job_type.queue or "").casefold())
        return any(text in name or fnmatch.fnmatchcase(name, text) for name in names)


@dataclass
class JobRow:
    """One job type over a range of time."""

    type: JobType
    server: str
    figures: RunFigures
    recording: RunRecording
    is_lower_bound: bool
    harm: Harm | None
    per_minute: float | None = None
    lacks_successes: bool = False
    """Only its failures are on record, and its successes are likely to be missing or to have no name."""

    @property
    def failure_share(self) -> float | None:
        return None if self.lacks_successes else self.figures.failure_share

    @property
    def has_outcomes(self) -> bool:
        figures = self.figures
        return bool(figures.judged) or (self.recording.coverage.outcomes and not figures.unknown)

    @property
    def summary(self) -> str | None:
        """Says what is wrong at present, or else what has failed in the range."""
        if self.harm:
            return self.harm.words
        counts = ((self.figures.failed, "failed"), (self.figures.retried, "retried"))
        return ", ".join(f"{count:,} {word}" for count, word in counts if count) or None


@dataclass(frozen=True)
class JobTable:
    start: float
    end: float
    rows: list[JobRow]
    matching: int
    page: int
    pages: int
    notes: list[RecordingNote]
    queue: Queue | None
    is_recorded: bool
    """If so, a table with no rows means that nothing ran."""
    has_server_figures: bool
    """The queue's layout has types that belong to no queue."""


def row_order(sort: str) -> Callable[[JobRow], Any]:
    """Figures go from the highest to the lowest, and what is unknown comes last."""

    def key(row: JobRow) -> Any:
        name = (row.type.name.casefold(), row.type.queue or "", row.type.id)
        if sort == "name":
            return name
        if sort == "harm":
            return _harm_order(row), name
        figure = _figure(row, sort)
        return 1 if figure is None else -figure, name

    return key


def _harm_order(row: JobRow) -> tuple[float, ...]:
    if row.harm:
        return row.harm.level, -row.harm.amount
    return len(HarmLevel), -row.figures.failed, -row.figures.retried, -row.figures.runs


def _figure(row: JobRow, column: str) -> float | None:
    figures = row.figures
    if column == "runs":
        return figures.runs
    if column == "failures":
        return row.failure_share
    return (figures.wait if column == "wait" else figures.run_time).percentile(95)
