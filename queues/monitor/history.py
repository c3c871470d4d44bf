"""Reading history for charts and sparklines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

from queues.model.measures import Point
from queues.model.sample import QueueStats, Sample
from queues.monitor.history_writer import aged, point_of
from queues.store.history import CHECKPOINT, FINEST, SERVER, TIERS, HistoryRecords, series_of, step_for

SPARK_SECONDS, SPARK_STEP = 1800, 60


@dataclass(frozen=True)
class Chart:
    start: float
    end: float
    step: int
    points: list[Point]
    """A point with no figures marks the start of a gap."""


class History:
    def __init__(self, records: HistoryRecords, poll: float) -> None:
        self._records, self._poll = records, poll
        self._sparks: tuple[int, dict[int, list[Point]]] = (0, {})

    def past(
        self, server_id: str, queue_id: str, seconds: float, now: float, until: float | None = None
    ) -> list[Point]:
        """The points of the last `seconds`, or of their part before `until`."""
        series, step = series_of(server_id, queue_id), step_for(seconds)
        start = now - min(seconds, TIERS[step])
        return self._read(server_id, [series], step, start, min(now, until or now))[series]

    def chart(
        self,
        server_id: str,
        queue_id: str,
        seconds: float,
        now: float,
        sample: Sample,
        until: float | None = None,
    ) -> Chart:
        step, stored = step_for(seconds), self.past(server_id, queue_id, seconds, now, until)
        end = now if until is None else until
        stats = None if sample.error or end < min(now, sample.at) else sample.by_id.get(queue_id)
        if stats:
            stored.append(point_of(stats, max(int(sample.at), stored[-1].at + 1 if stored else 0)))
        points: list[Point] = []
        for point in stored:
            # The newest stored step may still be gathering, so the live point stands up to two away.
            live = stats is not None and point is stored[-1]
            slack = 1 if live or self._poll >= step else 0
            if points and point.at - points[-1].at > (ceil(self._poll / step) + slack) * step:
                points.append(Point(points[-1].at + step))
            points.append(point)
        return Chart(now - seconds, end, step, points)

    def sparklines(
        self, server_id: str, queue_stats: Sequence[QueueStats], now: float
    ) -> dict[str, list[int | None]]:
        """The backlog in each of the last 30 minutes, then now. Read once for all pages in each step."""
        if self._sparks[0] != int(now) // FINEST:
            self._sparks = (int(now) // FINEST, {})
        cache, wanted = self._sparks[1], {each.id: series_of(server_id, each.id) for each in queue_stats}
        if missing := [series for series in wanted.values() if series not in cache]:
            cache |= self._read(server_id, missing, SPARK_STEP, now - SPARK_SECONDS, now)
        newest, lines = int(now) // SPARK_STEP, {}
        for stats in queue_stats:
            known = {point.at // SPARK_STEP: point.backlog for point in cache[wanted[stats.id]]}
            known.setdefault(newest, stats.backlog)  # This minute's first step may still be gathering.
            minutes = range(newest - SPARK_SECONDS // SPARK_STEP + 1, newest + 1)
            lines[stats.id] = [*map(known.get, minutes), stats.backlog]
        return lines

    def _read(
        self, server_id: str, wanted: Sequence[int], step: int, start: float, end: float
    ) -> dict[int, list[Point]]:
        """Returns a point for every step that was sampled, although an idle queue has rows for only a few."""
        if step >= CHECKPOINT:
            return self._records.read(wanted, step, start, end)
        server = series_of(server_id, SERVER)
        rows = self._records.read([server, *wanted], step, start - start % CHECKPOINT, end)
        sampled = {point.at for point in rows[server]}
        return {
            series: [point for point in _filled(rows[series], sampled) if point.at + step > start]
            for series in wanted
        }


def _filled(rows: list[Point], sampled: set[int]) -> Iterator[Point]:
    """Repeats each row in the sampled steps after it, up to the next row or checkpoint."""
    stored, last = {row.at: row for row in rows}, None
    for at in sorted(stored.keys() | sampled):
        if at in stored:
            last = stored[at]
            yield last
        elif last and last.at // CHECKPOINT == at // CHECKPOINT:
            yield aged(last, at, at - last.at)
