"""How far each server's runs are recorded, what each queue's source can tell, and where there are gaps."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sql

from queues import codec
from queues.model.run import RunCoverage, RunGap
from queues.model.worker import Worker
from queues.store.database import Database
from queues.store.run_figures import KEPT
from queues.store.tables import heard_workers, run_coverage, run_cursors, run_gaps, run_progress

LayoutAnd = tuple[str, str]
"""A layout's name, with a queue's id or a cursor's name."""


@dataclass(frozen=True)
class RunProgress:
    version: int = 0
    through: float | None = None
    """When the server's runs were last recorded."""
    skipped: dict[str, dict[str, int]] = field(default_factory=dict)
    """How many records could never be used, by layout and reason."""


class StoredCoverage(NamedTuple):
    coverage: RunCoverage
    since: float
    """When qdeck began to record the queue's runs."""


@dataclass(frozen=True)
class HeardWorkers:
    """One layout's workers, as the leader has heard them."""

    at: float
    workers: tuple[Worker, ...]


class RunSourceRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def progress(self, server_id: str) -> RunProgress:
        rows = self._database.rows(run_progress.select().where(run_progress.c.server_id == server_id))
        return (
            RunProgress(rows[0].version, rows[0].through, json.loads(rows[0].skipped))
            if rows
            else RunProgress()
        )

    def advance(self, server_id: str, progress: RunProgress) -> bool:
        """Stores the progress, unless somebody else has stored any since the version before it."""
        values = {
            "version": progress.version,
            "through": progress.through,
            "skipped": json.dumps(progress.skipped),
        }
        if progress.version == 1:
            insert = self._database.insert(run_progress).values(server_id=server_id, **values)
            return bool(
                self._database.rows(insert.on_conflict_do_nothing().returning(run_progress.c.version))
            )
        unchanged = (run_progress.c.server_id == server_id, run_progress.c.version == progress.version - 1)
        return self._database.change(run_progress.update().where(*unchanged).values(values)) == 1

    def cursors(self, server_id: str, layout: str) -> dict[str, str]:
        mine = (run_cursors.c.server_id == server_id, run_cursors.c.layout == layout)
        rows = self._database.rows(sql.select(run_cursors.c.name, run_cursors.c.body).where(*mine))
        return {row.name: row.body for row in rows}

    def save_cursors(self, server_id: str, cursors: Mapping[LayoutAnd, str | None]) -> None:
        rows = [
            {"server_id": server_id, "layout": layout, "name": name, "body": body}
            for (layout, name), body in cursors.items()
        ]
        with self._database.transaction() as connection:
            self._database.upsert(connection, run_cursors, [row for row in rows if row["body"] is not None])
            for row in rows:
                if row["body"] is None:
                    key = (column == row[column.name] for column in run_cursors.primary_key)
                    connection.execute(run_cursors.delete().where(*key))

    def coverage(self, server_id: str) -> dict[LayoutAnd, StoredCoverage]:
        rows = self._database.rows(run_coverage.select().where(run_coverage.c.server_id == server_id))
        return {
            (row.layout, row.queue_id): StoredCoverage(codec.load(RunCoverage, row.body), row.since)
            for row in rows
        }

    def save_coverage(self, server_id: str, changed: Mapping[LayoutAnd, StoredCoverage]) -> None:
        rows = [
            {
                "server_id": server_id,
                "layout": layout,
                "queue_id": queue_id,
                "since": each.since,
                "body": codec.dump(each.coverage),
            }
            for (layout, queue_id), each in changed.items()
        ]
        with self._database.transaction() as connection:
            self._database.upsert(connection, run_coverage, rows)

    def gaps(self, server_id: str, start: float, end: float) -> dict[str, list[RunGap]]:
        """Returns the gaps that touch a range, by layout and oldest first."""
        columns = run_gaps.c
        query = run_gaps.select().where(
            columns.server_id == server_id, columns.end_at > start, columns.start_at <= end
        )
        found: dict[str, list[RunGap]] = {}
        for row in self._database.rows(query.order_by(columns.start_at)):
            found.setdefault(row.layout, []).append(RunGap(row.queue_id, row.start_at, row.end_at))
        return found

    def save_gaps(self, server_id: str, gaps: Sequence[tuple[str, RunGap]]) -> None:
        """Takes gaps with their layouts. One that starts where a stored one does takes its place."""
        rows = [
            {"server_id": server_id, "layout": layout, "queue_id": id, "start_at": start, "end_at": end}
            for layout, (id, start, end) in gaps
        ]
        with self._database.transaction() as connection:
            self._database.upsert(connection, run_gaps, rows)

    def workers(self, server_id: str) -> dict[str, HeardWorkers]:
        """Returns them by layout."""
        rows = self._database.rows(heard_workers.select().where(heard_workers.c.server_id == server_id))
        return {row.layout: codec.load(HeardWorkers, row.body) for row in rows}

    def save_workers(self, server_id: str, by_layout: Mapping[str, HeardWorkers]) -> None:
        rows = [
            {"server_id": server_id, "layout": layout, "body": codec.dump(each)}
            for layout, each in by_layout.items()
        ]
        with self._database.transaction() as connection:
            self._database.upsert(connection, heard_workers, rows)

    def servers_not_recorded_since(self, since: float) -> list[str]:
        query = sql.select(run_progress.c.server_id).where(run_progress.c.through < since)
        return [row.server_id for row in self._database.rows(query)]

    def forget(self, server_id: str) -> None:
        with self._database.transaction() as connection:
            for table in (run_progress, run_cursors, run_coverage, run_gaps, heard_workers):
                connection.execute(table.delete().where(table.c.server_id == server_id))

    def prune(self) -> None:
        self._database.change(run_gaps.delete().where(run_gaps.c.end_at < self._database.clock.now() - KEPT))
