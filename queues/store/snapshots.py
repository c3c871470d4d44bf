"""What the leader last saw of a server's workers and schedules, for pages and for the next leader."""

from typing import NamedTuple

from queues.store.database import Database
from queues.store.tables import snapshots


class Snapshot(NamedTuple):
    at: float
    body: str


class SnapshotRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, server_id: str, name: str) -> Snapshot | None:
        mine = (snapshots.c.server_id == server_id, snapshots.c.name == name)
        rows = self._database.rows(snapshots.select().where(*mine))
        return Snapshot(rows[0].at, rows[0].body) if rows else None

    def save(self, server_id: str, name: str, body: str) -> None:
        row = {"server_id": server_id, "name": name, "at": self._database.clock.now(), "body": body}
        with self._database.transaction() as connection:
            self._database.upsert(connection, snapshots, [row])
