"""The latest single runs."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql

from queues.model.run import RunOutcome, StoredRun
from queues.store.database import Database
from queues.store.tables import job_types, runs

MOST_RUNS = 100_000
"""So many single runs are kept for each server."""
_SEARCHED = (runs.c.id, runs.c.preview, runs.c.result, runs.c.error, runs.c.worker)
_COLUMNS = [runs.c[name] for name in StoredRun._fields]


@dataclass(frozen=True)
class RunQuery:
    """Which runs to list. Every part that is given must hold."""

    type_ids: Collection[int]
    outcome: RunOutcome | None = None
    id: str | None = None
    text: str | None = None
    """It stands in the id, data, result, error or worker, in either letter case."""
    before: tuple[float, int] | None = None
    """The `at` and the `number` of the last run of the page before."""
    named: Collection[int] = ()
    """The types in whose names the text stands, so that all their runs have it."""
    pattern: str | None = None
    """A regular expression that one of the searched texts matches. Both databases must read it alike."""


class RunRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, stored: Sequence[StoredRun]) -> None:
        if stored:
            names = StoredRun._fields[:-1]
            with self._database.transaction() as connection:
                connection.execute(runs.insert(), [dict(zip(names, each, strict=False)) for each in stored])

    def latest(self, asked: RunQuery, limit: int) -> list[StoredRun]:
        """Lists runs, newest first."""
        query = sql.select(*_COLUMNS).where(runs.c.type_id.in_(list(asked.type_ids)))
        if asked.outcome:
            query = query.where(runs.c.outcome == asked.outcome)
        if asked.id is not None:
            query = query.where(runs.c.id == asked.id)
        if asked.text:
            in_texts = (_contains(column, asked.text) for column in _SEARCHED)
            query = query.where(sql.or_(runs.c.type_id.in_(list(asked.named)), *in_texts))
        if asked.pattern:
            query = query.where(sql.or_(*(column.regexp_match(asked.pattern) for column in _SEARCHED)))
        if asked.before:
            query = query.where(sql.tuple_(runs.c.at, runs.c.number) < asked.before)
        rows = self._database.rows(query.order_by(runs.c.at.desc(), runs.c.number.desc()).limit(limit))
        return [StoredRun(row[0], row[1], RunOutcome(row[2]), *row[3:]) for row in rows]

    def extent(self, type_ids: Collection[int]) -> tuple[int, float | None]:
        """Returns how many runs of some types are kept, and the `at` of the oldest."""
        query = sql.select(sql.func.count(), sql.func.min(runs.c.at))
        ((count, oldest),) = self._database.rows(query.where(runs.c.type_id.in_(list(type_ids))))
        return count, oldest

    def succeeded_since(
        self, server_id: str, queue_id: str, since: float, limit: int
    ) -> list[tuple[str, float]]:
        """Returns the id and the `at` of a queue's successful runs that began since a time, newest first."""
        mine = _types_of(server_id).where(job_types.c.queue_id == queue_id)
        query = sql.select(runs.c.id, runs.c.at).where(
            runs.c.type_id.in_(mine), runs.c.outcome == RunOutcome.SUCCEEDED, runs.c.at >= since
        )
        return [(id, at) for id, at in self._database.rows(query.order_by(runs.c.at.desc()).limit(limit))]

    def prune(self, server_id: str, kept: float, most: int = MOST_RUNS) -> None:
        """Drops the runs that ended more than `kept` seconds ago, and then the oldest beyond `most`.

        Those go from the types and outcomes that have the most, so a busy type does not push out a rare one.
        """
        mine, oldest = runs.c.type_id.in_(_types_of(server_id)), self._database.clock.now() - kept
        groups = (runs.c.type_id, runs.c.outcome)
        with self._database.transaction() as connection:
            connection.execute(runs.delete().where(runs.c.at <= oldest, runs.c.ended_at <= oldest, mine))
            counts = connection.execute(
                sql.select(*groups, sql.func.count()).where(mine).group_by(*groups)
            ).all()
            share = _fair_share([count for _, _, count in counts], most)
            for type_id, outcome, count in counts:
                if count > share:
                    group = (runs.c.type_id == type_id, runs.c.outcome == outcome)
                    first = sql.select(runs.c.number).where(*group).order_by(runs.c.at).limit(count - share)
                    connection.execute(runs.delete().where(runs.c.number.in_(first)))


def _types_of(server_id: str) -> sql.Select[Any]:
    return sql.select(job_types.c.id).where(job_types.c.server_id == server_id)


def _contains(column: sql.Column[str], text: str) -> sql.ColumnElement[bool]:
    if text.isascii():
        return column.icontains(text, autoescape=True)
    return column.regexp_match(in_any_case(text))


def in_any_case(text: str) -> str:
    """Returns a pattern with each letter's forms, since a database may know the case of ASCII alone."""
    forms = ({form for form in (each, each.lower(), each.upper()) if len(form) == 1} for each in text)
    return "".join(f"[{re.escape(''.join(sorted(each)))}]" for each in forms)


def _fair_share(counts: list[int], most: int) -> int:
    """Returns the highest limit for each count that keeps their sum within `most`."""
    for smaller, count in enumerate(sorted(counts)):
        if count > (share := most // (len(counts) - smaller)):
            return share
        most -= count
    return max(counts, default=0)
