"""Work in progress that any worker may take up: uploads, manifests and counts by cause."""

from collections.abc import Iterable, Iterator

import sqlalchemy as sql

from queues.store.database import Database
from queues.store.tables import groupings, manifests, operations, uploads

KEPT = 3600


class ScratchRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_chunk(self, upload: str, first: int, count: int, body: bytes) -> None:
        self._database.change(
            uploads.insert().values(
                id=upload, first=first, count=count, body=body, at=self._database.clock.now()
            )
        )

    def chunk(self, upload: str, line: int) -> tuple[int, bytes] | None:
        """The chunk that holds a line, and the number of its first."""
        holds = (uploads.c.id == upload, uploads.c.first <= line, uploads.c.first + uploads.c.count > line)
        rows = self._database.rows(sql.select(uploads.c.first, uploads.c.body).where(*holds))
        return (rows[0].first, bytes(rows[0].body)) if rows else None

    def upload_length(self, upload: str) -> int:
        return int(
            self._database.rows(sql.select(sql.func.sum(uploads.c.count)).where(uploads.c.id == upload))[0][0]
            or 0
        )

    def drop_upload(self, upload: str) -> None:
        self._database.change(uploads.delete().where(uploads.c.id == upload))

    def save_manifest(self, operation_id: str, chunks: Iterable[bytes]) -> None:
        with self._database.transaction() as connection:
            connection.execute(manifests.delete().where(manifests.c.operation_id == operation_id))
            for number, body in enumerate(chunks):
                connection.execute(
                    manifests.insert().values(operation_id=operation_id, number=number, body=body)
                )

    def has_manifest(self, operation_id: str) -> bool:
        return next(self.manifest(operation_id), None) is not None

    def manifest(self, operation_id: str) -> Iterator[bytes]:
        query = sql.select(manifests.c.body).where(manifests.c.operation_id == operation_id)
        number = 0
        while rows := self._database.rows(query.where(manifests.c.number == number)):
            yield bytes(rows[0].body)
            number += 1

    def drop_manifest(self, operation_id: str) -> None:
        self._database.change(manifests.delete().where(manifests.c.operation_id == operation_id))

    def grouping(self, key: str) -> str | None:
        rows = self._database.rows(groupings.select().where(groupings.c.key == key))
        return rows[0].body if rows else None

    def save_grouping(self, key: str, body: str) -> None:
        with self._database.transaction() as connection:
            self._database.upsert(
                connection, groupings, [{"key": key, "body": body, "at": self._database.clock.now()}]
            )

    def sweep(self) -> None:
        """Drops what is an hour old, unless a running operation may need it."""
        old = self._database.clock.now() - KEPT
        oldest = sql.select(sql.func.min(operations.c.started_at)).where(
            operations.c.status == "running", operations.c.start_at.is_(None)
        )
        with self._database.transaction() as connection:
            connection.execute(groupings.delete().where(groupings.c.at < old))
            running = sql.select(operations.c.id).where(operations.c.status == "running")
            connection.execute(manifests.delete().where(manifests.c.operation_id.not_in(running)))
            needed_from = connection.scalar(oldest)
            connection.execute(
                uploads.delete().where(uploads.c.at < (needed_from - KEPT if needed_from else old))
            )
