"""Writing samples to history. A queue in which only the ages change is written only at checkpoints."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from queues.model.measures import STORED_MEASURES, Measure, Merge, Point, Unit
from queues.model.sample import QueueStats, Sample
from queues.store.history import CHECKPOINT, FINEST, SERVER, TIERS, HistoryRecords, series_of

AGE_TOLERANCE = 2
"""Seconds by which an age may differ from what the clock predicts, and still count as unchanged."""

_SPARSE_STEPS = [step for step in TIERS if step < CHECKPOINT]
_AGES = [each for each in STORED_MEASURES if each.unit is Unit.AGE]
_READ_LEVELS = [each.read for each in STORED_MEASURES if each.unit is not Unit.AGE]


def point_of(stats: QueueStats, at: int) -> Point:
    return Point(at, *[_stored_value(measure, stats) for measure in STORED_MEASURES])


def aged(point: Point, at: int, seconds: int) -> Point:
    """Returns the point as it is after so many seconds in which nothing happened. An age of 0 stays 0."""
    ages = {each.name: age + seconds for each in _AGES if (age := getattr(point, each.name))}
    return replace(point, at=at, **ages)


def _stored_value(measure: Measure, stats: QueueStats) -> Any:
    if measure.zero_while_paused and stats.paused and stats.trend:
        return 0
    value = measure.read(stats)
    return value if value is None or measure.unit is Unit.PER_MINUTE else int(value)


@dataclass(slots=True)
class _QuietPeriod:
    """A time in which nothing about a queue changes, except that its ages grow with the clock."""

    since: float
    first: QueueStats | None = None
    """None while the queue is missing from the samples."""
    revision: int | None = None
    """The latest revision that is known to belong to the period."""
    levels: Sequence[float | None] = ()
    ages: Sequence[float | None] = ()

    @classmethod
    def begin(cls, stats: QueueStats, revision: int | None, now: float) -> "_QuietPeriod":
        levels, ages = [read(stats) for read in _READ_LEVELS], [each.read(stats) for each in _AGES]
        return cls(now, stats, revision, levels, ages)

    def includes(self, stats: QueueStats, now: float) -> bool:
        if self.first is None or stats.paused != self.first.paused:
            return False
        if [read(stats) for read in _READ_LEVELS] != self.levels:
            return False
        for measure, then in zip(_AGES, self.ages, strict=True):
            age = measure.read(stats)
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
        return aged(point, at, seconds) if seconds and any(self.ages) else point


class HistoryWriter:
    """Gathers the samples of one finest step, and writes them together.

    A reader repeats a queue's last row in each step that has a row of the server. So a queue is written
    when a quiet period ends, when the next begins, and once more in the following step of each sparse
    tier, since the row in which the two periods meet holds the peaks of both.
    """

    def __init__(self, records: HistoryRecords, server_id: str) -> None:
        self._records, self._server_id = records, server_id
        self._periods: dict[str, _QuietPeriod] = {}
        self._noted_at: float | None = None
        self._gathered: dict[str, list[Point]] = {}
        """The queues to write in this step, each with the periods that have ended in it."""
        self._changed: dict[int, set[str]] = {step: set() for step in _SPARSE_STEPS}
        """For each sparse tier, the queues that have changed in its present step."""

    def note(self, sample: Sample) -> None:
        if sample.error:
            self._write()
            return
        begun, last = self._new_periods(sample), self._noted_at
        if last is not None:
            for id in begun.keys() & self._periods.keys():
                self._gathered.setdefault(id, []).append(self._periods[id].point(_step_of(last), last))
            if _step_of(sample.at) != _step_of(last):
                self._write()
                self._begin_step(last, sample.at)
        self._noted_at = sample.at
        self._periods |= begun
        for changed in self._changed.values():
            changed.update(begun)
        self._include([SERVER, *begun])
        if last is None:
            self._write()

    def flush(self) -> None:
        """Writes every queue before the writer stops, since the next writer begins new periods."""
        self._include(self._periods)
        self._write()

    def _write(self) -> None:
        gathered, self._gathered = self._gathered, {}
        if self._noted_at is None:
            return
        at, points = _step_of(self._noted_at), {}
        for id, ended in gathered.items():
            period = self._periods.get(id)
            present = period.point(at, self._noted_at) if period else Point(at)
            points[series_of(self._server_id, id)] = _merged([*ended, present])
        try:
            self._records.add(points)
        except Exception:
            # A reader would repeat rows that the lost ones had replaced, so every queue starts anew.
            self._periods.clear()
            raise

    def _new_periods(self, sample: Sample) -> dict[str, _QuietPeriod]:
        """Returns a period for each queue that has changed, appeared or disappeared."""
        periods, revisions, begun, known = self._periods, sample.revisions, {}, 0
        for stats in sample.queue_stats:
            revision = revisions.get(stats.id)
            if period := periods.get(stats.id):
                known += 1
                if (revision and revision == period.revision) or period.includes(stats, sample.at):
                    period.revision = revision
                    continue
            begun[stats.id] = _QuietPeriod.begin(stats, revision, sample.at)
        if known < len(periods):
            missing = periods.keys() - sample.by_id.keys()
            begun |= {id: _QuietPeriod(sample.at) for id in missing if periods[id].first}
        return begun

    def _begin_step(self, last: float, now: float) -> None:
        for step, changed in self._changed.items():
            if now // step != last // step:
                self._include(changed)
                changed.clear()
        if now // CHECKPOINT != last // CHECKPOINT:
            self._periods = {id: period for id, period in self._periods.items() if period.first}
            self._gathered = {id: [] for id in self._periods}

    def _include(self, ids: Iterable[str]) -> None:
        for id in ids:
            self._gathered.setdefault(id, [])


def _step_of(moment: float) -> int:
    return int(moment) - int(moment) % FINEST


def _merged(points: Sequence[Point]) -> Point:
    if len(points) == 1:
        return points[0]

    merged: dict[str, Any] = {}
    for measure in STORED_MEASURES:
        values = [value for point in points if (value := getattr(point, measure.name)) is not None]
        choose = min if measure.merge is Merge.LOWEST else max
        merged[measure.name] = choose(values, default=None)
    return Point(points[0].at, **merged)
