"""Following the queues of one server from sample to sample."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from operator import sub

from queues.layouts import layout_of
from queues.model.measures import Point
from queues.model.queue import Behaviour, KeyUse
from queues.model.sample import Calls, Loss, QueueStats, Sample, new_revision
from queues.monitor import losses
from queues.monitor.deaths import DeathCount
from queues.monitor.evidence import EndEvidence
from queues.monitor.minima import Minima
from queues.monitor.own_moves import OwnEffect, OwnMoves
from queues.monitor.runs.trends import with_runs
from queues.monitor.runs.watch import RunWatch
from queues.monitor.trend_tracker import TrendTracker
from queues.store.operations import OperationMoves

Past = Callable[[str, float, float], list[Point]]
"""A queue's stored points, given its id, how many seconds back, and the time now."""


@dataclass(slots=True)
class _Tracked:
    """What the tracker remembers of one queue."""

    trend: TrendTracker
    deaths: DeathCount
    result: QueueStats | None
    """The stats that the tracker last returned."""
    revision: int | None = None
    """The sampler's revision that `result` was made from."""
    evidence: EndEvidence | None = None
    """It is made when the first message comes or goes."""
    calls: Calls | None = None
    evicted: int | None = None
    """Like `calls`, it is the server's count as of the queue's last sample."""


class Tracker:
    """Adds trends, new dead letters and losses to samples. Each queue that it updates gets a new revision."""

    def __init__(self, poll: float, last: Sample | None, past: Past, runs: RunWatch | None = None) -> None:
        self.last, self._past, self._poll, self.runs = last, past, poll, runs
        self.learnt: dict[str, dict[str, str]] = {}
        """The QueueSettings that traffic has revealed, by queue name. Whoever stores them clears it."""
        self.reads_left = inf
        """How many more reads of history this sample may take. A queue whose alert fires never waits."""
        self._firing: Container[str] = last.firing_alerts if last else ()
        self._tracked: dict[str, _Tracked] = {}
        self._revisions: dict[str, int] = {}
        self._own_moves = OwnMoves()
        self._repeats: Mapping[str, int] = {}
        self._run_id = last.vitals.run_id if last and last.vitals else ""
        self._all_found = False
        """Whether the last sample had every key that there was, so that one found now is new."""
        self._memory = Minima(15 * poll)

    def follow(
        self,
        sample: Sample,
        operations: Sequence[OperationMoves] = (),
        repeats: Mapping[str, int] | None = None,
    ) -> Sample:
        """Returns the sample with trends. `operations` are those that have run since the last good sample.

        `repeats` is the result of `RepeatDeaths.since`.
        """
        self._repeats = repeats or {}
        if self.runs:
            sample = replace(sample, type_changes=self.runs.follow(sample.at))
        if sample.error:
            before = self.last.by_id if self.last else {}
            queue_stats = [before.get(each.id, each) for each in sample.queue_stats]
        else:
            queue_stats = self._follow_all(sample, operations)
        self._all_found = not (sample.error or sample.notes) and sample.scanned is None
        if vitals := sample.vitals:
            self._memory.add(sample.at, vitals.used)
            vitals = replace(vitals, rate=self._memory.rate())
        self.last = replace(
            sample, queue_stats=tuple(queue_stats), vitals=vitals, revisions=self._revisions.copy()
        )
        if len(self._tracked) > len(queue_stats):
            self._tracked = {id: each for id, each in self._tracked.items() if id in self.last.by_id}
            self._revisions = {id: each for id, each in self._revisions.items() if id in self._tracked}
        return self.last

    def minima(self, stats: QueueStats, window: float, now: float) -> Minima:
        """Returns a queue's minima for a window. They are first filled from stored history."""
        windows = self._of(stats, now).trend.growth
        if window not in windows:
            if self.reads_left <= 0 and stats.id not in self._firing:
                return Minima.for_growth(window)
            self.reads_left -= 1
            minima = windows[window] = Minima.for_growth(window)
            for point in self._past(stats.id, window * 1.3, now):
                if point.lowest_backlog is not None:
                    minima.add(point.at, point.lowest_backlog)
            if stats.trend:
                minima.add(now, stats.trend.backlog - stats.trend.shift)
        return windows[window]

    def _of(self, stats: QueueStats, now: float) -> _Tracked:
        if (tracked := self._tracked.get(stats.id)) is None:
            before = self.last.by_id.get(stats.id) if self.last else None
            trend = TrendTracker(self._poll, before.trend if before else None)
            tracked = self._tracked[stats.id] = _Tracked(trend, DeathCount(self._poll, now, before), before)
        return tracked

    def _follow_all(self, sample: Sample, operations: Sequence[OperationMoves]) -> list[QueueStats]:
        since = (self.last and self.last.good_at) or sample.at
        owns = self._own_moves.at(sample.at, since, operations)
        restart = OwnEffect(known=False, restarted=True) if self._has_restarted(sample) else None
        queue_stats, fresh = [], new_revision()
        for stats in sample.queue_stats:
            tracked, own = self._of(stats, sample.at), restart or owns.get(stats.id)
            revision = sample.revisions.get(stats.id)
            skipped = revision is not None and revision == tracked.revision
            disturbed = own or self._repeats.get(stats.id) or tracked.deaths.undecided
            if tracked.result is None or not skipped or disturbed:
                tracked.result = self._follow(tracked, stats, sample, own, skipped)
                tracked.revision, self._revisions[stats.id] = revision, fresh
            queue_stats.append(tracked.result)
        return queue_stats

    def _has_restarted(self, sample: Sample) -> bool:
        """Tells whether Redis has restarted or failed over since the last sample, and notes its run id."""
        run_id, before = sample.vitals.run_id if sample.vitals else "", self._run_id
        self._run_id = run_id or before
        return bool(run_id and before and run_id != before)

    def _follow(
        self, tracked: _Tracked, stats: QueueStats, sample: Sample, own: OwnEffect | None, skipped: bool
    ) -> QueueStats:
        """`skipped` says that the sampler has not read the queue again, so its deltas are already counted."""
        now, last, trend = sample.at, tracked.result, None
        if loss := _loss(tracked, stats, sample, own):
            # What has vanished was not taken by workers.
            own = OwnEffect(known=False)
        if skipped:
            stats = replace(stats, delta=None, dead_delta=None)
        elif not own:
            self._learn(tracked, stats, sample)
        if stats.backlog is not None:
            cap = tracked.evidence.cap(stats.backlog) if sample.calls and tracked.evidence else None
            trend = tracked.trend.follow(stats, stats.backlog, now, own, cap)
        stats = replace(stats, trend=trend)
        if self.runs:
            stats = with_runs(stats, last.trend if last else None, self.runs, self._poll)
        appeared = self._all_found and not stats.dead_attached
        returned = self._repeats.get(stats.id)
        deaths = tracked.deaths.follow(stats, last.deaths if last else None, now, own, appeared, returned)
        tracked.calls, tracked.evicted = sample.calls, sample.vitals.evicted if sample.vitals else None
        loss = loss or losses.still_shown(last, now)
        return replace(stats, deaths=deaths, loss=loss, delta=None, dead_delta=None)

    def _learn(self, tracked: _Tracked, stats: QueueStats, sample: Sample) -> None:
        """Gathers evidence of whether a key is a queue, and of which end is which."""
        news, last, layout = {}, tracked.result, layout_of(stats)
        if layout.has_groups:
            # A stream has become a queue when it gets a consumer group.
            if stats.use is KeyUse.QUEUE and not stats.configured and not (last and last.use is KeyUse.QUEUE):
                news = {"behaviour": Behaviour.QUEUE.value}
        elif layout.bare and _has_moved(stats):
            tracked.evidence = tracked.evidence or EndEvidence()
            stood = last.trend.stalled / self._poll if last and last.trend else 0
            news = tracked.evidence.add(stats, stood, _calls_since(tracked, sample))
        if news:
            self.learnt.setdefault(stats.name, {}).update(news)


def _has_moved(stats: QueueStats) -> bool:
    delta = stats.delta
    if delta and (delta.arrived or delta.left or delta.rescored or delta.inside):
        return True
    return bool(stats.dead_delta and stats.dead_delta.arrived)


def _loss(tracked: _Tracked, stats: QueueStats, sample: Sample, own: OwnEffect | None) -> Loss | None:
    if tracked.result is None:
        return None
    if own:
        return losses.after_restart(tracked.result, stats, sample.at) if own.restarted else None
    if sample.calls and tracked.calls and sample.calls.flushes > tracked.calls.flushes:
        return losses.after_flush(tracked.result, stats, sample.at)
    if _may_have_evicted_queues(tracked, sample) and (calls := _calls_since(tracked, sample)):
        return losses.after_eviction(tracked.result, stats, sample.at, calls)
    return None


def _may_have_evicted_queues(tracked: _Tracked, sample: Sample) -> bool:
    vitals = sample.vitals
    if vitals is None or tracked.evicted is None:
        return False
    return vitals.evicted > tracked.evicted and vitals.policy.startswith("allkeys")


def _calls_since(tracked: _Tracked, sample: Sample) -> Calls | None:
    """Returns the commands that the server has run since the queue's last sample."""
    return Calls(*map(sub, sample.calls, tracked.calls)) if sample.calls and tracked.calls else None
