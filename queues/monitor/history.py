"""Samples into history, and history into charts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil

from queues.model.queue import State
from queues.model.sample import Point, Reading, Sample
from queues.store.history import FINEST, LOWEST, HistoryRecords, series_of, step_for

SPARK_SECONDS, SPARK_STEP = 1800, 60


def point_of(reading: Reading, at: int) -> Point:
    counts, trend = reading.counts, reading.trend
    figures = (
        counts.get(State.WAITING),
        counts.get(State.DELAYED),
        counts.get(State.ACTIVE),
        counts.get(State.DEAD),
    )
    dead_rate = reading.deaths.rate if reading.deaths else None
    if trend is None:
        return Point(at, *figures, workers=reading.workers, dead_rate=dead_rate)
    flow = None if trend.flow and trend.flow.unseen else trend.flow
    return Point(
        at,
        *figures,
        backlog=trend.backlog,
        oldest=_whole(trend.oldest),
        stalled=int(trend.stalled),
        workers=reading.workers,
        held=_whole(trend.held),
        overdue_for=_whole(trend.overdue_for),
        inflow=flow.inflow if flow else None,
        outflow=flow.outflow if flow else None,
        flow_bound=int(trend.flow.lower_bound) if trend.flow else None,
        dead_rate=dead_rate,
        floor=trend.backlog - trend.shift,
    )


def _whole(seconds: float | None) -> int | None:
    return None if seconds is None else int(seconds)


class HistoryWriter:
    """Gathers the samples of one finest step, and writes them together."""

    def __init__(self, records: HistoryRecords, server_id: str) -> None:
        self._records, self._server_id = records, server_id
        self._gathered: dict[str, list[Point]] = {}
        self._at: int | None = None

    def note(self, sample: Sample) -> None:
        at, first = int(sample.at) - int(sample.at) % FINEST, self._at is None
        if at != self._at:
            self._at = at
            self.flush()
        for reading in () if sample.error else sample.readings:
            points, point = self._gathered.setdefault(reading.id, []), point_of(reading, at)
            if not points or points[-1] != point:
                points.append(point)
        if first:
            self.flush()

    def flush(self) -> None:
        gathered, self._gathered = self._gathered, {}
        self._records.add(
            {series_of(self._server_id, id): _merged(points) for id, points in gathered.items()}
        )


def _merged(points: Sequence[Point]) -> Point:
    if len(points) == 1:
        return points[0]

    def known(name: str) -> Iterable[int]:
        return (value for point in points if (value := getattr(point, name)) is not None)

    kept = {name: (min if name in LOWEST else max)(known(name), default=None) for name in Point.__slots__[1:]}
    return Point(points[0].at, **kept)


@dataclass(frozen=True)
class Chart:
    step: int
    points: list[Point]
    """A point with no figures marks the start of a gap."""


class History:
    def __init__(self, records: HistoryRecords, poll: float) -> None:
        self._records, self._poll = records, poll
        self._sparks: tuple[int, dict[int, list[Point]]] = (0, {})

    def past(self, server_id: str, queue_id: str, seconds: float, now: float) -> list[Point]:
        series = series_of(server_id, queue_id)
        return self._records.read([series], step_for(seconds), now - seconds, now)[series]

    def chart(self, server_id: str, queue_id: str, seconds: float, now: float, sample: Sample) -> Chart:
        step, stored = step_for(seconds), self.past(server_id, queue_id, seconds, now)
        reading = None if sample.error else sample.by_id.get(queue_id)
        if reading:
            stored.append(point_of(reading, max(int(sample.at), stored[-1].at + 1 if stored else 0)))
        points: list[Point] = []
        for point in stored:
            # The newest stored step may still be gathering, so the live point stands up to two away.
            live = reading is not None and point is stored[-1]
            steps = ceil(self._poll / step) + (1 if live or self._poll >= step else 0)
            if points and point.at - points[-1].at > steps * step:
                points.append(Point(points[-1].at + step))
            points.append(point)
        return Chart(step, points)

    def sparklines(
        self, server_id: str, readings: Sequence[Reading], now: float
    ) -> dict[str, list[int | None]]:
        """The backlog in each of the last 30 minutes, then now. Read once for all pages in each step."""
        if self._sparks[0] != int(now) // FINEST:
            self._sparks = (int(now) // FINEST, {})
        cache, wanted = self._sparks[1], {each.id: series_of(server_id, each.id) for each in readings}
        if missing := [series for series in wanted.values() if series not in cache]:
            cache |= self._records.read(missing, SPARK_STEP, now - SPARK_SECONDS, now)
        newest, lines = int(now) // SPARK_STEP, {}
        for reading in readings:
            known = {point.at // SPARK_STEP: point.backlog for point in cache[wanted[reading.id]]}
            known.setdefault(newest, reading.backlog)  # This minute's first step may still be gathering.
            minutes = range(newest - SPARK_SECONDS // SPARK_STEP + 1, newest + 1)
            lines[reading.id] = [*map(known.get, minutes), reading.backlog]
        return lines
