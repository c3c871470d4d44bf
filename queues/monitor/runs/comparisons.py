"""Whether a type's latest runs are worse than its earlier ones, beyond chance and by enough to matter."""

from abc import ABC, abstractmethod
from math import ceil, exp, log, log1p, sqrt
from typing import ClassVar

from queues.model.sample import ChangeKind
from queues.monitor.runs.tallies import Sums, Tally

CONVINCING = 14
"""The log of a likelihood ratio. 50 types have half a million minutes in a week, which is e to the 13th."""
CONVINCING_AT_FIRST = 9
"""A short past cannot give that much, and is short for only a few comparisons in a type's life."""


class Comparison(ABC):
    kind: ClassVar[ChangeKind]
    least_past: ClassVar[int]
    least_now: ClassVar[int]
    """The runs that it takes to state a level for the past, and for the present."""

    @abstractmethod
    def sums(self, tally: Tally) -> Sums: ...

    @abstractmethod
    def level(self, sums: Sums) -> float:
        """Returns the figure that people are told."""

    @abstractmethod
    def is_worse(self, before: float, now: float) -> bool:
        """Tells whether two levels differ by enough to matter."""

    @abstractmethod
    def is_back(self, before: float, now: float) -> bool:
        """It asks for more than the opposite of `is_worse`, so that an alert does not come and go."""

    @abstractmethod
    def evidence(self, past: Sums, window: Sums) -> float:
        """Returns the log of the likelihood ratio for a change, allowing for how much the past has varied."""

    @abstractmethod
    def runs_to_tell(self, past: Sums, window: Sums) -> int:
        """Returns how many runs at the window's level are very unlikely to look like the past."""


class FailureShare(Comparison):
    kind, least_past, least_now = ChangeKind.FAILING, 20, 10
    LEAST_FAILURES = 6
    LEAST_SHARE = 0.005
    """A type that has never failed is taken to fail this often, so that a handful of failures is no proof."""

    def sums(self, tally: Tally) -> Sums:
        return tally.outcomes

    def level(self, sums: Sums) -> float:
        return sums.mean

    def is_worse(self, before: float, now: float) -> bool:
        return now >= max(before + 0.03, _with_odds_times(3, before))

    def is_back(self, before: float, now: float) -> bool:
        return now <= max(before + 0.015, _with_odds_times(2, before))

    def evidence(self, past: Sums, window: Sums) -> float:
        usual = max(past.mean, self.LEAST_SHARE)
        if window.total < self.LEAST_FAILURES or not self.is_worse(usual, window.mean):
            return 0
        pooled = (usual * past.runs + window.total) / (past.runs + window.runs)
        ratio = past.runs * _divergence(usual, pooled) + window.runs * _divergence(window.mean, pooled)
        return ratio / max(1, past.variance_between / (usual * (1 - usual)))

    def runs_to_tell(self, past: Sums, window: Sums) -> int:
        return max(50, ceil(12 / (window.mean - past.mean)))


class RunTime(Comparison):
    """It compares logs, so that a long tail or a second peak weighs little. A level is a geometric mean."""

    kind, least_past, least_now = ChangeKind.SLOW, 10, 4
    LEAST_RUNS = 5
    LEAST_SECONDS = 0.02
    """A smaller difference is within what a busy host adds to any job."""
    LEAST_VARIANCE = 0.01
    UNSEEN_DRIFT = 0.08
    """The variance that is assumed between minutes, divided by the number of minutes that have been seen."""

    def sums(self, tally: Tally) -> Sums:
        return tally.times

    def level(self, sums: Sums) -> float:
        return exp(sums.mean)

    def is_worse(self, before: float, now: float) -> bool:
        return now >= max(2 * before, before + self.LEAST_SECONDS)

    def is_back(self, before: float, now: float) -> bool:
        return now <= max(1.5 * before, before + self.LEAST_SECONDS / 2)

    def evidence(self, past: Sums, window: Sums) -> float:
        if window.runs < self.LEAST_RUNS:
            return 0
        variance = max(past.variance, window.variance, self.LEAST_VARIANCE)
        # Neighbouring minutes drift together, so a longer window averages out only part of that.
        drift = self._drift(past) / min(window.minutes, 2)
        squared = (window.mean - past.mean) ** 2 / (variance / window.runs + variance / past.runs + drift)
        runs = past.runs + window.runs
        return runs / 2 * log1p(squared / runs)

    def runs_to_tell(self, past: Sums, window: Sums) -> int:
        variance = max(past.variance, window.variance)
        return max(self.LEAST_RUNS, ceil(36 * variance / (window.mean - past.mean) ** 2))

    def _drift(self, past: Sums) -> float:
        """Returns the variance of a minute's mean that its number of runs does not explain."""
        within = max(0, past.squares - past.between) / max(1, past.runs - past.minutes)
        if past.runs < 2 * past.minutes:
            within = past.variance
        by_chance = within * (1 + sqrt(2 / past.minutes))
        seen = max(0, past.variance_between - by_chance) * past.minutes / past.runs
        return seen + self.LEAST_VARIANCE + self.UNSEEN_DRIFT / past.minutes


FAILURE_SHARE, RUN_TIME = FailureShare(), RunTime()
COMPARISONS = (FAILURE_SHARE, RUN_TIME)


def evidence_needed(past: Sums) -> float:
    """The chance of a false alert falls with the square of the past's minutes, so its sum stays small."""
    return min(CONVINCING, CONVINCING_AT_FIRST + 2 * log(past.minutes))


def _with_odds_times(factor: float, share: float) -> float:
    return factor * share / (1 + (factor - 1) * share)


def _divergence(share: float, expected: float) -> float:
    pairs = ((share, expected), (1 - share, 1 - expected))
    return sum(seen * log(seen / due) for seen, due in pairs if seen > 0 and due > 0)
