"""The runs that a rule with a limit is judged on: a type's latest minutes, or more of them if it is rare."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from queues.model.run import RunFigures, RunGap
from queues.monitor.runs.tallies import touches, trusted
from queues.store.history import HOUR
from queues.store.run_figures import MINUTE

SHORTEST_WINDOW, LONGEST_WINDOW = 5 * MINUTE, HOUR
ENOUGH_RUNS = 20
"""With fewer, the 95th percentile is the longest run."""


class LatestRuns(NamedTuple):
    figures: RunFigures
    has_gap: bool


def latest_runs(
    minutes: Mapping[int, RunFigures], last: int, gaps: Sequence[RunGap], through: float
) -> LatestRuns:
    """Sums up the minutes that end with `last`."""
    total, start = RunFigures(), last
    for at in range(last, last - LONGEST_WINDOW, -MINUTE):
        if total.runs >= ENOUGH_RUNS and at <= last - SHORTEST_WINDOW:
            break
        if at in minutes:
            total.merge(trusted(minutes[at], at, gaps, through))
            start = at
    return LatestRuns(total, touches(gaps, start, last + MINUTE))
