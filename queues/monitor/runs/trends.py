"""What recorded runs add to a queue's stats: true rates, signs of work, and the type behind a rise."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from typing import NamedTuple

from queues.layouts import layout_of
from queues.model.run import NO_QUEUE
from queues.model.sample import Flow, QueueStats, Rise, Trend
from queues.monitor.runs.culprits import slower_type, surged_type
from queues.monitor.runs.detector import RECENT
from queues.monitor.runs.tallies import Tally, touches
from queues.monitor.runs.watch import RunWatch
from queues.monitor.stalls import is_stalled
from queues.store.run_figures import MINUTE

LEAST_SECONDS = 10
BEFORE = 2 * MINUTE
"""The rate before a rise is measured over so long."""
AGREES = 0.8
"""Runs give the rate only if they are at least this share of the messages that were seen to leave."""
EXPLAINED_FOR = (RECENT - 5) * MINUTE
"""For so long after a rise began, the minutes before it are still at hand. Then what was found stays."""


class _Rate(NamedTuple):
    per_minute: float
    lower_bound: bool


def with_runs(stats: QueueStats, last: Trend | None, watch: RunWatch, poll: float) -> QueueStats:
    """`last` is the trend that the queue had in the last sample."""
    trend, through = stats.trend, watch.through
    has_own = bool(watch.types_of(stats.layout, stats.id))
    if trend is None or through is None or not (has_own or (trend.rise and watch.types)):
        return stats
    if layout_of(stats).has_groups:
        # A stream's runs are the reads of all its groups: neither the slowest group's flow, nor work done.
        return stats
    if trend.rise:
        trend = replace(
            trend, rise=_explained(stats, trend.rise, last.rise if last else None, watch, through)
        )
    start = through // MINUTE * MINUTE - MINUTE
    if not is_stalled(trend.stalled, trend.usual_pause, poll):
        if any(each.runs > each.outcomes.total for each in _tallies(stats, stats.id, watch, start, through)):
            trend = replace(trend, working=True)
        since = max(start, trend.rise.since) if trend.rise else start
        trend = replace(trend, flow=_corrected(trend.flow, _rate(stats, watch, since, through)))
    # A queue whose jobs have run is not misspelt, though its key may never outlast a poll.
    return replace(stats, trend=trend, unseen_key=None if has_own else stats.unseen_key)


def _explained(stats: QueueStats, rise: Rise, last: Rise | None, watch: RunWatch, through: float) -> Rise:
    if through - rise.since > EXPLAINED_FOR or not watch.is_complete(stats.layout, stats.id):
        return last if last and last.since == rise.since else rise
    end = rise.since // MINUTE * MINUTE
    before = rise.before and _corrected(rise.before, _rate(stats, watch, end - BEFORE, end))
    own = list(watch.detectors_of(stats.layout, stats.id))
    slower = slower_type(own, end) or slower_type(list(watch.detectors_of(stats.layout, NO_QUEUE)), end)
    covered = watch.coverage_of(stats.layout, stats.id)
    surged = None
    if covered and not touches(watch.gaps(stats.layout, stats.id), end - BEFORE, through):
        start = max(end - BEFORE, ceil(covered.since / MINUTE) * MINUTE)
        surged = surged_type(own, start, end, through, covered.coverage.arrivals)
    return Rise(rise.since, before, slower, surged)


def _tallies(stats: QueueStats, queue_id: str, watch: RunWatch, start: float, end: float) -> Iterator[Tally]:
    detectors = watch.detectors_of(stats.layout, queue_id)
    return (each for _, detector in detectors for each in detector.recent if start <= each.at < end)


def _rate(stats: QueueStats, watch: RunWatch, start: float, end: float) -> _Rate | None:
    """Counts the runs of the minutes that began in a range while the queue's runs were being recorded."""
    covered = watch.coverage_of(stats.layout, stats.id)
    if covered is None or not covered.coverage.counts:
        return None
    start = ceil(max(start, covered.since) / MINUTE) * MINUTE
    runs = sum(each.runs for each in _tallies(stats, stats.id, watch, start, end))
    if end - start < LEAST_SECONDS or not runs:
        return None
    lower_bound = (
        touches(watch.gaps(stats.layout, stats.id), start, end)
        or not watch.is_complete(stats.layout, stats.id)
        # Runs whose queue is not known may be this one's.
        or any(each.runs for each in _tallies(stats, NO_QUEUE, watch, start, end))
    )
    return _Rate(round(runs * MINUTE / (end - start), 1), lower_bound)


def _corrected(flow: Flow | None, rate: _Rate | None) -> Flow | None:
    """In less out is exact even where both are lower bounds, so the runs raise both by the same amount."""
    if flow is None or rate is None or not flow.lower_bound or rate.per_minute < AGREES * flow.outflow:
        return flow
    unseen = max(0, rate.per_minute - flow.outflow)
    return Flow(round(flow.inflow + unseen, 1), round(flow.outflow + unseen, 1), rate.lower_bound)
