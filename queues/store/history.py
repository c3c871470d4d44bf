"""Each queue's past, at four resolutions. A read fetches a bounded number of rows by their keys."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields

import sqlalchemy as sql

from queues.model.keys import digest
from queues.model.sample import Point
from queues.store.database import Database
from queues.store.tables import history

HOUR, DAY = 3600, 86400
TIERS = {10: HOUR, 60: DAY, 300: 7 * DAY, HOUR: 30 * DAY}
"""For each step in seconds, how long its points are kept."""
FINEST = min(TIERS)
CHECKPOINT = 300
"""Every queue has a row this often. In finer steps, only those that have changed."""
SERVER = ""
"""In place of a queue's id: the series whose rows say that the server was sampled."""

LOWEST = ("floor", "workers")
"""The figures of which a step keeps the lowest."""

_FIGURES = [each.name for each in fields(Point)][1:]


def series_of(server_id: str, queue_id: str) -> int:
    return int(digest(f"{server_id}{queue_id}".encode())[:15], 16)


def step_for(seconds: float) -> int:
    """The finest step that reaches so far back."""
    return next((step for step, kept in TIERS.items() if seconds <= kept), HOUR)


class HistoryRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, points: Mapping[int, Point]) -> None:
        """Merges points of one finest step into every tier, and drops what has aged out."""
        if not points:
            return
        at = next(iter(points.values())).at
        rows = [_row(FINEST, series, point) for series, point in points.items()]
        with self._database.transaction() as connection:
            connection.execute(self._merging(self._database.insert(history)), rows)
            for step, kept in TIERS.items():
                if step != FINEST:
                    keys = (sql.literal(step), sql.literal(at - at % step), history.c.series)
                    fresh = sql.select(*keys, *(history.c[name] for name in _FIGURES))
                    fresh = fresh.where(history.c.step == FINEST, history.c.at == at).order_by(
                        history.c.series
                    )
                    insert = self._database.insert(history).from_select(
                        ["step", "at", "series", *_FIGURES], fresh
                    )
                    connection.execute(self._merging(insert))
                oldest = (at - kept - step) // CHECKPOINT * CHECKPOINT
                connection.execute(history.delete().where(history.c.step == step, history.c.at < oldest))

    def fill(self, series: int, now: float, point_at: Callable[[int], Point]) -> None:
        """Writes a whole made-up past, for the demo and the benchmark."""
        rows = [
            _row(step, series, point_at(at))
            for step, kept in TIERS.items()
            for at in _times(step, now - kept, now - step)
        ]
        with self._database.transaction() as connection:
            connection.execute(history.insert(), rows)

    def read(self, series: Sequence[int], step: int, start: float, end: float) -> dict[int, list[Point]]:
        times = _times(step, max(start, end - TIERS[step] - CHECKPOINT), end)
        query = sql.select(history.c.series, history.c.at, *(history.c[name] for name in _FIGURES))
        query = query.where(history.c.step == step, history.c.at.in_(times), history.c.series.in_(series))
        found: dict[int, list[Point]] = {each: [] for each in series}
        for row in self._database.rows(query.order_by(history.c.at)):
            found[row[0]].append(Point(*row[1:]))
        return found

    def _merging(self, insert: sql.dialects.sqlite.Insert) -> sql.Executable:
        merged = {}
        for name in _FIGURES:
            old, new = history.c[name], insert.excluded[name]
            merged[name] = sql.func.coalesce(
                sql.case((new < old if name in LOWEST else new > old, new), else_=old), new
            )
        return insert.on_conflict_do_update(index_elements=history.primary_key, set_=merged)


def _times(step: int, start: float, end: float) -> range:
    return range(int(start) - int(start) % step, int(end) + 1, step)


def _row(step: int, series: int, point: Point) -> dict[str, int | None]:
    return {"step": step, "at": point.at, "series": series} | {
        name: getattr(point, name) for name in _FIGURES
    }
