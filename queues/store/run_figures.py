"""Each job type's figures, at four resolutions. A read fetches a bounded number of rows by their keys."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import msgpack
import sqlalchemy as sql

from queues.model.histogram import Histogram
from queues.model.run import JobType, RunFigures
from queues.store.database import Database
from queues.store.history import DAY, HOUR
from queues.store.tables import job_types, run_figures

MINUTE = 60
RUN_TIERS = {MINUTE: DAY, 600: 3 * DAY, HOUR: 30 * DAY, DAY: 30 * DAY}
"""For each step in seconds, how long its figures are kept. Each step is a multiple of the one before."""
KEPT = max(RUN_TIERS.values())
TYPES_KEPT = KEPT + 2 * DAY
"""After a type's last run. By then even its figures of a whole day have aged out."""
_ALL_TIME = 0
"""The step, and the time, of the row that holds a type's figures since it was first seen."""

_COUNTS = ("succeeded", "failed", "retried", "unknown", "arrived")
_COUNT_COLUMNS = [run_figures.c[name] for name in _COUNTS]

FiguresByMinute = Mapping[tuple[int, int], RunFigures]
"""By the id of a type and the start of a minute."""


def run_step_for(seconds: float) -> int:
    """Returns the finest step whose figures are kept for so many seconds."""
    return next((step for step, kept in RUN_TIERS.items() if seconds <= kept), HOUR)


class RunFigureRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def types(self, server_ids: Sequence[str], queue_id: str | None = None) -> list[JobType]:
        query = job_types.select().where(job_types.c.server_id.in_(server_ids))
        if queue_id is not None:
            query = query.where(job_types.c.queue_id == queue_id)
        return [JobType(*row) for row in self._database.rows(query)]

    def type_with_id(self, id: int) -> JobType | None:
        rows = self._database.rows(job_types.select().where(job_types.c.id == id))
        return JobType(*rows[0]) if rows else None

    def save_types(self, types: Sequence[JobType]) -> None:
        with self._database.transaction() as connection:
            self._database.upsert(connection, job_types, [vars(each) for each in types])

    def add(self, minutes: FiguresByMinute) -> None:
        """Merges figures into every tier."""
        steps: dict[tuple[int, int], dict[int, RunFigures]] = defaultdict(lambda: defaultdict(RunFigures))
        for (type_id, minute), figures in minutes.items():
            steps[_ALL_TIME, _ALL_TIME][type_id].merge(figures)
            for step in RUN_TIERS:
                steps[step, minute - minute % step][type_id].merge(figures)
        rows = []
        with self._database.transaction() as connection:
            for (step, at), by_type in steps.items():
                for row in connection.execute(_select(by_type, step, [at], durations=True)):
                    by_type[row.type_id].merge(_figures(row))
                rows += [_row(step, at, type_id, figures) for type_id, figures in by_type.items()]
            self._database.upsert(connection, run_figures, rows)

    def totals(
        self, type_ids: Collection[int], start: float, end: float | None = None, *, durations: bool = True
    ) -> dict[int, RunFigures]:
        """Sums each type's figures from `start` to `end`, or to now. A type with none is left out.

        The range is widened to whole steps of the finest tier that is still kept at its start.
        """
        totals: dict[int, RunFigures] = defaultdict(RunFigures)
        with self._database.transaction() as connection:
            for step, times in _covering(start, end, self._database.clock.now()):
                for row in connection.execute(_select(type_ids, step, times, durations)):
                    totals[row.type_id].merge(_figures(row))
        return dict(totals)

    def counts(
        self, type_ids: Collection[int], start: float, end: float | None = None
    ) -> dict[int, RunFigures]:
        """Returns `totals` with no durations. The database adds them up, which is far faster."""
        columns, totals = run_figures.c, defaultdict[int, RunFigures](RunFigures)
        sums = sql.select(columns.type_id, *map(sql.func.sum, _COUNT_COLUMNS)).group_by(columns.type_id)
        mine = sums.where(columns.type_id.in_(list(type_ids)))
        with self._database.transaction() as connection:
            for step, times in _covering(start, end, self._database.clock.now()):
                rows = connection.execute(mine.where(columns.step == step, columns.at.in_(times)))
                for id, *counts in rows:
                    totals[id].merge(_figures([*map(int, counts), None, id, None]))
        return dict(totals)

    def series(
        self, type_ids: Collection[int], step: int, start: float, end: float, *, durations: bool = True
    ) -> dict[int, dict[int, RunFigures]]:
        """Returns each type's figures by the start of their step. A step with none is left out."""
        first = int(max(start, end - RUN_TIERS[step] - step))
        times = range(first - first % step, int(end) + 1, step)
        found: dict[int, dict[int, RunFigures]] = {each: {} for each in type_ids}
        for row in self._database.rows(_select(type_ids, step, times, durations)):
            found[row.type_id][row.at] = _figures(row)
        return found

    def all_time(self, type_ids: Collection[int]) -> dict[int, RunFigures]:
        """Returns figures that only grow, for as long as their type is kept."""
        rows = self._database.rows(_select(type_ids, _ALL_TIME, [_ALL_TIME], durations=True))
        return {row.type_id: _figures(row) for row in rows}

    def prune(self, server_id: str) -> list[int]:
        """Drops the figures that have aged out, and returns the ids of the types dropped with them."""
        now, step_is = self._database.clock.now(), run_figures.c.step
        stale = (job_types.c.server_id == server_id, job_types.c.last_at < now - TYPES_KEPT)
        with self._database.transaction() as connection:
            for step, kept in RUN_TIERS.items():
                old = run_figures.c.at < int(now) - kept - step
                connection.execute(run_figures.delete().where(step_is == step, old))
            ids = list(connection.scalars(job_types.delete().where(*stale).returning(job_types.c.id)))
            if ids:
                all_time = (step_is == _ALL_TIME, run_figures.c.at == _ALL_TIME)
                connection.execute(run_figures.delete().where(*all_time, run_figures.c.type_id.in_(ids)))
        return ids


def _covering(start: float, end: float | None, now: float) -> Iterator[tuple[int, list[int]]]:
    """Yields few steps, by tier, that together cover a range once."""
    steps = [step for step in RUN_TIERS if step >= run_step_for(now - start - MINUTE)]
    first = int(max(start, now - KEPT)) // steps[0] * steps[0]
    # Nothing is stored for later than now, so an open range may end where the coarsest step does.
    last_step = steps[-1] if end is None or end >= now else steps[0]
    last = (int(now if end is None else min(end, now)) // last_step + 1) * last_step
    for step, coarser in pairwise(steps):
        inner_first, inner_last = -(-first // coarser) * coarser, last // coarser * coarser
        if inner_first >= inner_last:
            yield step, list(range(first, last, step))
            return
        if edges := [*range(first, inner_first, step), *range(inner_last, last, step)]:
            yield step, edges
        first, last = inner_first, inner_last
    yield steps[-1], list(range(first, last, steps[-1]))


def _select(type_ids: Collection[int], step: int, times: Sequence[int], durations: bool) -> sql.Executable:
    columns = run_figures.c
    query = sql.select(*_COUNT_COLUMNS, columns.durations if durations else sql.null())
    return query.add_columns(columns.type_id, columns.at).where(
        columns.step == step, columns.at.in_(times), columns.type_id.in_(list(type_ids))
    )


def _figures(row: Any) -> RunFigures:
    *counts, durations, _, _ = row
    return RunFigures(*counts, *map(Histogram.unpack, msgpack.unpackb(durations) if durations else ()))


def _row(step: int, at: int, type_id: int, figures: RunFigures) -> dict[str, Any]:
    durations = msgpack.packb([figures.run_time.pack(), figures.wait.pack()])
    counts = {name: getattr(figures, name) for name in _COUNTS}
    return {"step": step, "at": at, "type_id": type_id, "durations": durations, **counts}
