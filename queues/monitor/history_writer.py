"""Samples into history. A queue in which nothing changes but the ages is written only at checkpoints."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from queues.model.queue import State
from queues.model.sample import Point, QueueStats, Sample
from queues.store.history import CHECKPOINT, FINEST, LOWEST, SERVER, TIERS, HistoryRecords, series_of

AGES = ("oldest", "stalled", "held", "overdue_for")
AGE_TOLERANCE = 2
"""Seconds by which an age may stray from the clock, and still be the same age running on."""

_SPARSE_STEPS = [step for step in TIERS if step < CHECKPOINT]
_Ages = tuple[float | None, ...]


def point_of(stats: QueueStats, at: int) -> Point:
    counts, trend = stats.counts, stats.trend
    figures = (
        counts.get(State.WAITING),
        counts.get(State.DELAYED),
        counts.get(State.ACTIVE),
        counts.get(State.DEAD),
    )
    dead_rate = stats.deaths.rate if stats.deaths else None
    if trend is None:
        return Point(at, *figures, workers=stats.workers, dead_rate=dead_rate)
    flow = None if trend.flow and trend.flow.unseen else trend.flow
    return Point(
        at,
        *figures,
        backlog=trend.backlog,
        oldest=_whole(trend.oldest),
        stalled=0 if stats.paused else int(trend.stalled),
        workers=stats.workers,
        held=_whole(trend.held),
        overdue_for=0 if stats.paused else _whole(trend.overdue_for),
        inflow=flow.inflow if flow else None,
        outflow=flow.outflow if flow else None,
        flow_bound=int(trend.flow.lower_bound) if trend.flow else None,
        dead_rate=dead_rate,
        floor=trend.backlog - trend.shift,
    )


def aged(point: Point, at: int, seconds: int) -> Point:
    """The point after so many seconds in which nothing happened. An age of 0 is not running."""
    ages = {name: age + seconds for name in AGES if (age := getattr(point, name))}
    return replace(point, at=at, **ages)


def _whole(seconds: float | None) -> int | None:
    return None if seconds is None else int(seconds)


def _levels(stats: QueueStats) -> tuple[Any, ...]:
    """All that a point is made from, but for the ages."""
    trend, dead_rate = stats.trend, stats.deaths and stats.deaths.rate
    return stats.counts, stats.workers, dead_rate, trend and (trend.backlog, trend.shift, trend.flow)


def _ages(stats: QueueStats) -> _Ages:
    trend = stats.trend
    return (trend.oldest, trend.stalled, trend.held, trend.overdue_for) if trend else ()


@dataclass(slots=True)
class _QuietPeriod:
    """A stretch of time in which only a queue's ages change."""

    since: float
    first: QueueStats | None
    """None while the queue is missing from the samples."""
    latest: QueueStats | None

    def goes_on(self, stats: QueueStats, now: float) -> bool:
        if self.first is None or _levels(stats) != _levels(self.first):
            return False
        for then, age in zip(_ages(self.first), _ages(stats), strict=True):
            if then and then >= 1:
                if age is None or abs(age - then - (now - self.since)) > AGE_TOLERANCE:
                    return False
            elif age != then:
                return False
        return True

    def point(self, at: int, now: float) -> Point:
        if self.first is None:
            return Point(at)
        point, seconds = point_of(self.first, at), int(now - self.since)
        return aged(point, at, seconds) if seconds and any(_ages(self.first)) else point


class HistoryWriter:
    """Gathers the samples of one finest step, and writes them together.

    A reader repeats a queue's last row in each step that has a row of the server. So a queue is written
    when a run ends, when the next begins, and once more in the following step of each sparse tier,
    since the row in which the two runs meet holds the peaks of both.
    """

    def __init__(self, records: HistoryRecords, server_id: str) -> None:
        self._records, self._server_id = records, server_id
        self._runs: dict[str, _QuietPeriod] = {}
        self._noted_at: float | None = None
        self._gathered: dict[str, list[Point]] = {}
        """The queues to write in this step, each with the runs that have ended in it."""
        self._changed: dict[int, set[str]] = {step: set() for step in _SPARSE_STEPS}
        """For each sparse tier, the queues that have changed in its present step."""

    def note(self, sample: Sample) -> None:
        if sample.error:
            self._write()
            return
        begun, last = self._new_runs(sample), self._noted_at
        if last is not None:
            for id in begun.keys() & self._runs.keys():
                self._gathered.setdefault(id, []).append(self._runs[id].point(_step_of(last), last))
            if _step_of(sample.at) != _step_of(last):
                self._write()
                self._begin_step(last, sample.at)
        self._noted_at = sample.at
        self._runs |= begun
        for changed in self._changed.values():
            changed.update(begun)
        self._include([SERVER, *begun])
        if last is None:
            self._write()

    def flush(self) -> None:
        """Before stopping. Every run ends here, since the next writer begins its own."""
        self._include(self._runs)
        self._write()

    def _write(self) -> None:
        gathered, self._gathered = self._gathered, {}
        if self._noted_at is None:
            return
        at, points = _step_of(self._noted_at), {}
        for id, ended in gathered.items():
            run = self._runs.get(id)
            present = run.point(at, self._noted_at) if run else Point(at)
            points[series_of(self._server_id, id)] = _merged([*ended, present])
        try:
            self._records.add(points)
        except Exception:
            # A reader would repeat rows that the lost ones had replaced, so every queue starts anew.
            self._runs.clear()
            raise

    def _new_runs(self, sample: Sample) -> dict[str, _QuietPeriod]:
        runs, begun, known = self._runs, {}, 0
        for stats in sample.readings:
            if run := runs.get(stats.id):
                known += 1
                if stats is run.latest or run.goes_on(stats, sample.at):
                    run.latest = stats
                    continue
            begun[stats.id] = _QuietPeriod(sample.at, stats, stats)
        if known < len(runs):
            missing = runs.keys() - sample.by_id.keys()
            begun |= {id: _QuietPeriod(sample.at, None, None) for id in missing if runs[id].first}
        return begun

    def _begin_step(self, last: float, now: float) -> None:
        for step, changed in self._changed.items():
            if now // step != last // step:
                self._include(changed)
                changed.clear()
        if now // CHECKPOINT != last // CHECKPOINT:
            self._runs = {id: run for id, run in self._runs.items() if run.first}
            self._gathered = {id: [] for id in self._runs}

    def _include(self, ids: Iterable[str]) -> None:
        for id in ids:
            self._gathered.setdefault(id, [])


def _step_of(moment: float) -> int:
    return int(moment) - int(moment) % FINEST


def _merged(points: Sequence[Point]) -> Point:
    if len(points) == 1:
        return points[0]

    def known(name: str) -> Iterable[int]:
        return (value for point in points if (value := getattr(point, name)) is not None)

    kept = {name: (min if name in LOWEST else max)(known(name), default=None) for name in Point.__slots__[1:]}
    return Point(points[0].at, **kept)
