"""A job type's figures, reduced to the sums that comparisons with its past need."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import log
from typing import NamedTuple

from queues.model.histogram import GROWTH, Histogram
from queues.model.run import RunFigures, RunGap
from queues.store.run_figures import MINUTE

SHORTEST = 0.001
"""Seconds. Most frameworks time their jobs no finer, so a shorter run counts as this long."""


class Sums(NamedTuple):
    """Sums over one value for each run: 1 for a failure and 0 for a success, or the log of its run time."""

    minutes: float = 0
    runs: float = 0
    total: float = 0
    squares: float = 0
    between: float = 0
    """What `squares` would be if every run had the mean value of its minute."""

    @classmethod
    def of_minute(cls, runs: int, total: float, squares: float) -> "Sums":
        return cls(1, runs, total, squares, total * total / runs) if runs else NO_SUMS

    @classmethod
    def of(cls, parts: Iterable["Sums"]) -> "Sums":
        return cls(*map(sum, zip(*parts, strict=True)))

    def plus(self, other: "Sums", weight: float = 1) -> "Sums":
        """Returns these sums times the weight, plus the other."""
        return Sums(
            weight * self.minutes + other.minutes,
            weight * self.runs + other.runs,
            weight * self.total + other.total,
            weight * self.squares + other.squares,
            weight * self.between + other.between,
        )

    @property
    def mean(self) -> float:
        return self.total / self.runs

    @property
    def variance(self) -> float:
        return max(0, self.squares - self.total * self.mean) / max(1, self.runs - 1)

    @property
    def variance_between(self) -> float:
        """The variance of one run that would explain how much the minutes differ."""
        return max(0, self.between - self.total * self.mean) / max(1, self.minutes - 1)


NO_SUMS = Sums()


class Tally(NamedTuple):
    """One type's runs in one minute."""

    at: int
    runs: int
    arrived: int
    retried: int
    seconds: float
    outcomes: Sums
    times: Sums
    has_gap: bool = False

    @classmethod
    def of(cls, at: int, figures: RunFigures, has_gap: bool = False) -> "Tally":
        failures = figures.failed + figures.retried
        outcomes, times = Sums.of_minute(figures.judged, failures, failures), _logs(figures.run_time)
        seconds = figures.run_time.seconds
        return cls(at, figures.runs, figures.arrived, figures.retried, seconds, outcomes, times, has_gap)


def touches(gaps: Sequence[RunGap], start: float, end: float) -> bool:
    return any(gap.end > start and gap.start <= end for gap in gaps)


def trusted(figures: RunFigures, at: int, gaps: Sequence[RunGap], through: float) -> RunFigures:
    """Takes the outcomes of a minute for unknown if it lies mostly in a gap, and has only failures.

    Frameworks keep failures for longer than successes. Where both are found, they are taken for a fair share
    of the runs, since a source that always misses some must not silence the alerts.
    """
    if figures.succeeded:
        return figures
    end = min(at + MINUTE, through)
    missed = sum(max(0, min(gap.end, end) - max(gap.start, at)) for gap in gaps)
    if not missed or missed <= (end - at) / 2:
        return figures
    return replace(figures, succeeded=0, failed=0, retried=0, unknown=figures.runs)


def _logs(histogram: Histogram) -> Sums:
    """The exact sum of the durations corrects the middles of their buckets, so 9 s is not told as 9.2."""
    durations = list(histogram.durations())
    estimate = sum(seconds * count for seconds, count in durations)
    scale = min(max(histogram.seconds / estimate, 1 / GROWTH), GROWTH) if estimate else 1
    runs, total, squares = 0, 0.0, 0.0
    for seconds, count in durations:
        value = log(max(scale * seconds, SHORTEST))
        runs, total, squares = runs + count, total + count * value, squares + count * value * value
    return Sums.of_minute(runs, total, squares)
