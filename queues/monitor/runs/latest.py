"""The runs that a rule with a limit is judged on: a type's latest minutes, or more of them if it is rare."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from queues.model.run import RunFigures, RunGap
from queues.monitor.runs.tallies import touches, trusted
from queues.store.history import DAY, HOUR
from queues.store.run_figures import MINUTE

SHORTEST_WINDOW, LONGEST_WINDOW = 5 * MINUTE, HOUR
ENOUGH_RUNS = 20
"""With fewer, the 95th percentile is the longest run."""
LEAST_JUDGED, RAREST_WINDOW = 5, DAY
"""A share of failures is judged on at least so many runs. A rare type's outcomes are gathered for so long."""


class LatestRuns(NamedTuple):
    figures: RunFigures
    has_gap: bool
    start: int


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
    for at in range(last - LONGEST_WINDOW, last - RAREST_WINDOW, -MINUTE):
        if not 0 < total.judged < LEAST_JUDGED:
            break
        if at in minutes:
            # Its durations are left out, or one long run would keep an alert firing for hours.
            older = trusted(minutes[at], at, gaps, through)
            total.merge(RunFigures(older.succeeded, older.failed, older.retried))
            start = at
    return LatestRuns(total, touches(gaps, start, last + MINUTE), start)
