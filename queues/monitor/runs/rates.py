"""Runs a minute, over the time that was really recorded: as one figure, as a sparkline and as a chart."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from math import ceil
from typing import NamedTuple

from queues.model.run import RunFigures
from queues.monitor.runs.recording import Period, RunRecording
from queues.store.run_figures import MINUTE, RUN_TIERS, RunFigureRecords, run_step_for

MOST_PERIODS = 5
"""Between many gaps, a rate is taken from the longest periods."""
LEAST_SECONDS = 15
"""A shorter time says too little of a rate."""


class RunPoint(NamedTuple):
    """One step of a type's past. It has no figures if nothing was recorded in it."""

    at: int
    figures: RunFigures | None = None
    minutes: float = 1
    """How much of the step has been recorded."""
    is_lower_bound: bool = False

    def rate_for_sparkline(self, recording: RunRecording) -> float | None:
        """A sparkline cannot mark a lower bound, and a first minute of few seconds would look like a lull."""
        is_first = self.at < recording.since and self.minutes <= 1
        return None if self.figures is None or is_first else self.figures.runs / self.minutes


def runs_per_minute(
    records: RunFigureRecords, recordings: Mapping[int, RunRecording], start: float, end: float, now: float
) -> dict[int, float]:
    """Takes recordings by type id. A type is left out if too little of the time is recorded with no gap."""
    asked: dict[tuple[float, float, bool], list[int]] = defaultdict(list)
    for id, recording in recordings.items():
        periods = sorted(recording.periods(start, end), key=lambda period: period[0] - period[1])
        for period in periods[:MOST_PERIODS]:
            is_open = period[1] == recording.through
            first, last = _whole_steps(period, is_open, now)
            if last - first >= LEAST_SECONDS:
                asked[first, last, is_open].append(id)
    runs: Counter[int] = Counter()
    seconds: dict[int, float] = defaultdict(float)
    for (first, last, is_open), ids in asked.items():
        counts = records.counts(ids, first, None if is_open else last - 1)
        for id in ids:
            runs[id] += counts[id].runs if id in counts else 0
            seconds[id] += last - first
    return {id: MINUTE * runs[id] / each for id, each in seconds.items()}


def _whole_steps(period: Period, is_open: bool, now: float) -> Period:
    """Narrows a period to the steps that lie within it. No run is stored for later than an open one."""
    first, last = period
    step = run_step_for(now - first)
    return ceil(first / step) * step, last if is_open else last // step * step


def step_for_points(start: float, end: float, now: float, most: int) -> int:
    """Returns the finest step that is kept for a range, and gives it at most so many points."""
    finest = run_step_for(now - start - MINUTE)
    fitting = (step for step in RUN_TIERS if step >= finest and (end - start) / step <= most)
    return next(fitting, max(RUN_TIERS))


def run_points(
    series: Mapping[int, RunFigures], recording: RunRecording, step: int, start: float, end: float
) -> Iterator[RunPoint]:
    """A recorded step with no runs has empty figures. One that has only just begun is left out."""
    for at in range(int(start) // step * step, ceil(end), step):
        figures, until = series.get(at), at + step
        if not recording.stopped and at > recording.through - LEAST_SECONDS:
            return
        is_recorded = recording.coverage.counts and recording.periods(at, until)
        if not (is_recorded or (figures and figures.runs)):
            yield RunPoint(at)
            continue
        first = max(at, recording.since // MINUTE * MINUTE) if is_recorded else at
        seconds = max(min(until, recording.through) - first, LEAST_SECONDS)
        is_partial = recording.misses(first, until - 0.001) or first < recording.since
        yield RunPoint(at, figures or RunFigures(), seconds / MINUTE, is_partial)
