"""When each queue's backlog began to grow or stall, and when that ended."""

from collections.abc import Sequence
from dataclasses import dataclass

from queues.store.database import Database
from queues.store.tables import shifts

KEPT = 30 * 86400


@dataclass(frozen=True)
class FlowChange:
    id: str
    at: float
    server_id: str
    queue_id: str
    layout: str
    queue: str
    kind: str
    text: str


class FlowChangeRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, found: Sequence[FlowChange]) -> None:
        with self._database.transaction() as connection:
            self._database.upsert(connection, shifts, [vars(each) for each in found])
            connection.execute(shifts.delete().where(shifts.c.at < self._database.clock.now() - KEPT))

    def between(
        self, server_ids: Sequence[str], start: float, end: float, queue_id: str | None, limit: int
    ) -> list[FlowChange]:
        """Newest first."""
        query = shifts.select().where(shifts.c.server_id.in_(server_ids), shifts.c.at.between(start, end))
        if queue_id:
            query = query.where(shifts.c.queue_id == queue_id)
        return [
            FlowChange(**row._mapping)
            for row in self._database.rows(query.order_by(shifts.c.at.desc()).limit(limit))
        ]
