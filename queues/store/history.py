"""Each queue's past, at four resolutions. A read fetches a bounded number of rows by their keys."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import sqlalchemy as sql

from queues.model.keys import digest
from queues.model.measures import STORED_MEASURES, Merge, Point
from queues.store.database import Database
from queues.store.tables import history

HOUR, DAY = 3600, 86400
TIERS = {10: HOUR, 60: DAY, 300: 7 * DAY, HOUR: 30 * DAY}
"""For each step in seconds, how long its points are kept."""
FINEST = min(TIERS)
CHECKPOINT = 300
"""Every queue has a row this often. In finer steps, only the queues that have changed have one."""
SERVER = ""
"""In place of a queue's id: the series whose rows say that the server was sampled."""

_COLUMNS = [each.name for each in STORED_MEASURES]
_DELETE_OLD = history.delete().where(
    history.c.step == sql.bindparam("tier"), history.c.at < sql.bindparam("oldest")
)


def series_of(server_id: str, queue_id: str) -> int:
    return int(digest(f"{server_id}{queue_id}".encode())[:15], 16)


def step_for(seconds: float) -> int:
    """Returns the finest step whose points are kept for so many seconds."""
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
            connection.execute(self._merge_rows, rows)
            for step, kept in TIERS.items():
                if step != FINEST:
                    connection.execute(
                        self._merge_into_tier, {"tier": step, "start": at - at % step, "fine": at}
                    )
                oldest = (at - kept - step) // CHECKPOINT * CHECKPOINT
                connection.execute(_DELETE_OLD, {"tier": step, "oldest": oldest})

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
        query = sql.select(history.c.series, history.c.at, *(history.c[name] for name in _COLUMNS))
        query = query.where(history.c.step == step, history.c.at.in_(times), history.c.series.in_(series))
        found: dict[int, list[Point]] = {each: [] for each in series}
        for row in self._database.rows(query.order_by(history.c.at)):
            found[row[0]].append(Point(*row[1:]))
        return found

    # Building these two statements takes longer than running them, so it is done once.
    @cached_property
    def _merge_rows(self) -> sql.Executable:
        return self._merging(self._database.insert(history))

    @cached_property
    def _merge_into_tier(self) -> sql.Executable:
        """Merges the finest rows of the time `fine` into the step of `tier` that begins at `start`."""
        keys = (sql.bindparam("tier", type_=sql.Integer), sql.bindparam("start", type_=sql.BigInteger))
        rows = sql.select(*keys, history.c.series, *(history.c[name] for name in _COLUMNS))
        rows = rows.where(history.c.step == FINEST, history.c.at == sql.bindparam("fine"))
        columns = ["step", "at", "series", *_COLUMNS]
        return self._merging(
            self._database.insert(history).from_select(columns, rows.order_by(history.c.series))
        )

    def _merging(self, insert: sql.dialects.sqlite.Insert) -> sql.Executable:
        """Makes an insert merge each measure with the row that its step already has."""
        merged = {}
        for measure in STORED_MEASURES:
            old, new = history.c[measure.name], insert.excluded[measure.name]
            new_wins = new < old if measure.merge is Merge.LOWEST else new > old
            merged[measure.name] = sql.func.coalesce(sql.case((new_wins, new), else_=old), new)
        return insert.on_conflict_do_update(index_elements=history.primary_key, set_=merged)


def _times(step: int, start: float, end: float) -> range:
    return range(int(start) - int(start) % step, int(end) + 1, step)


def _row(step: int, series: int, point: Point) -> dict[str, int | None]:
    return {"step": step, "at": point.at, "series": series} | {
        name: getattr(point, name) for name in _COLUMNS
    }
