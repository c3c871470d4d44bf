"""Work in progress that any worker may take up: uploads, manifests, counts by cause, followed requeues."""

import secrets
import time
from collections.abc import Iterable, Iterator, Sequence

import sqlalchemy as sql

from queues.store.database import Database
from queues.store.tables import followed, groupings, manifests, operations, uploads

KEPT = 3600


class ScratchRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_chunk(self, upload: str, first: int, count: int, body: bytes) -> None:
        self._database.change(
            uploads.insert().values(id=upload, first=first, count=count, body=body, at=time.time())
        )

    def chunk(self, upload: str, first: int) -> bytes | None:
        rows = self._database.rows(
            sql.select(uploads.c.body).where(uploads.c.id == upload, uploads.c.first == first)
        )
        return bytes(rows[0].body) if rows else None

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
            self._database.upsert(connection, groupings, [{"key": key, "body": body, "at": time.time()}])

    def add_followed(self, operation_id: str, identities: Sequence[str]) -> None:
        row = {"id": secrets.token_hex(8), "operation_id": operation_id, "body": " ".join(identities)}
        self._database.change(followed.insert().values(**row, at=time.time()))

    def followed(self, operation_id: str) -> set[str]:
        rows = self._database.rows(followed.select().where(followed.c.operation_id == operation_id))
        return {name for row in rows for name in row.body.split()}

    def sweep(self) -> None:
        """Drops what is an hour old, unless a running operation may need it."""
        old = time.time() - KEPT
        oldest = sql.select(sql.func.min(operations.c.started_at)).where(
            operations.c.status == "running", operations.c.start_at.is_(None)
        )
        with self._database.transaction() as connection:
            connection.execute(groupings.delete().where(groupings.c.at < old))
            running = sql.select(operations.c.id).where(operations.c.status == "running")
            connection.execute(manifests.delete().where(manifests.c.operation_id.not_in(running)))
            needed_from = connection.scalar(oldest)
            for table in (uploads, followed):
                connection.execute(
                    table.delete().where(table.c.at < (needed_from - KEPT if needed_from else old))
                )
