"""What discovery has found on each server, and what operators have said about it."""

import secrets
import time
from collections.abc import Sequence

import sqlalchemy as sql

from queues.model.queue import Finding, QueueSettings
from queues.store.database import Database
from queues.store.tables import findings, queue_settings, revisions


class CatalogRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def revision(self, server_id: str) -> str:
        """Changes whenever a server's findings or settings do."""
        rows = self._database.rows(revisions.select().where(revisions.c.server_id == server_id))
        return rows[0].stamp if rows else ""

    def findings(self, server_id: str) -> dict[Finding, float]:
        """Each with the time when it was last seen."""
        rows = self._database.rows(findings.select().where(findings.c.server_id == server_id))
        return {Finding(row.layout, row.key, row.shape): row.seen_at for row in rows}

    def settings(self, server_id: str) -> dict[str, QueueSettings]:
        """By the queue's name."""
        found: dict[str, dict[str, str]] = {}
        for row in self._database.rows(
            queue_settings.select().where(queue_settings.c.server_id == server_id)
        ):
            found.setdefault(row.queue, {})[row.name] = row.value
        return {queue: QueueSettings(**values) for queue, values in found.items()}

    def save(self, server_id: str, found: Sequence[Finding]) -> None:
        rows = [vars(finding) | {"server_id": server_id, "seen_at": time.time()} for finding in found]
        with self._database.transaction() as connection:
            self._database.upsert(connection, findings, rows)
            self._revise(connection, server_id)

    def set(self, server_id: str, queue: str, **values: str) -> None:
        rows = [
            {"server_id": server_id, "queue": queue, "name": name, "value": value}
            for name, value in values.items()
        ]
        with self._database.transaction() as connection:
            self._database.upsert(connection, queue_settings, rows)
            self._revise(connection, server_id)

    def forget_unseen(self, server_id: str, since: float) -> None:
        unseen = findings.delete().where(findings.c.server_id == server_id, findings.c.seen_at < since)
        with self._database.transaction() as connection:
            if connection.execute(unseen).rowcount:
                self._revise(connection, server_id)

    def _revise(self, connection: sql.Connection, server_id: str) -> None:
        self._database.upsert(
            connection, revisions, [{"server_id": server_id, "stamp": secrets.token_hex(8)}]
        )
