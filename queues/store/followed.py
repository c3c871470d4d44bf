"""The messages that operations have moved, in the order of moving, and what became of each."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import sqlalchemy as sql

from queues import codec
from queues.model.identity import MessageIdentity
from queues.model.outcome import Fingerprint
from queues.store.database import Database
from queues.store.tables import followed_batches, operations, trace_cursors

_ROWS_AT_ONCE = 100


class IdRange(NamedTuple):
    """A stream's last id before a batch, and after it. The end is "+" while it is not known."""

    before: str
    last: str = "+"


@dataclass(frozen=True)
class BatchMarker:
    """What tells a batch's messages from equal ones. At most one field is set."""

    id_range: IdRange | None = None
    """For a requeue to a stream: where its entries stand."""
    length_before: int | None = None
    """For a requeue to the front of a list: the list's length before the batch."""
    requeue_id: str | None = None
    """For an undo: the requeue whose messages it restored."""


NO_MARKER = BatchMarker()


@dataclass(frozen=True)
class FollowedBatch:
    """The messages of one batch. It is stored first, so it counts only up to its operation's `changed`."""

    operation_id: str
    first: int
    """How many messages the operation had moved before it."""
    fingerprints: Sequence[Fingerprint]
    outcomes: str
    """One Outcome for each."""
    renamed: dict[int, str] = field(default_factory=dict)
    """By index: the identity of the dead letter that a message came back as, if it was another."""
    marker: BatchMarker = NO_MARKER
    found_at: Sequence[float] = ()
    """When each outcome was found. It is empty until a look has changed one."""

    @property
    def end(self) -> int:
        return self.first + len(self.outcomes)


class StoredCursor(NamedTuple):
    version: int = 0
    """0 until it is first saved."""
    body: str = "{}"


class FollowedRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, batch: FollowedBatch) -> None:
        """Stores a batch in place of any from its position on, which never ran or were rolled back."""
        table, names = followed_batches, (":".join(filter(None, each)) for each in batch.fingerprints)
        row = {
            "operation_id": batch.operation_id,
            "first": batch.first,
            "size": len(batch.outcomes),
            "fingerprints": " ".join(names),
            "marker": codec.dump(batch.marker),
        }
        with self._database.transaction() as connection:
            connection.execute(table.delete().where(*_of(batch.operation_id), table.c.first >= batch.first))
            connection.execute(table.insert(), row | _results(batch))

    def save_marker(self, batch: FollowedBatch) -> None:
        same = (*_of(batch.operation_id), followed_batches.c.first == batch.first)
        self._database.change(followed_batches.update().where(*same).values(marker=codec.dump(batch.marker)))

    def save_outcomes(self, batch: FollowedBatch) -> None:
        table = followed_batches
        same = (*_of(batch.operation_id), table.c.first == batch.first, table.c.size == len(batch.outcomes))
        self._database.change(table.update().where(*same).values(_results(batch)))

    def batches(self, operation_id: str, end: int, *, newest_first: bool = False) -> Iterator[FollowedBatch]:
        """Those that begin among an operation's first `end` messages."""
        first, low, high = followed_batches.c.first, 0, end
        query = followed_batches.select().where(*_of(operation_id)).limit(_ROWS_AT_ONCE)
        query = query.order_by(first.desc() if newest_first else first)
        while rows := self._database.rows(query.where(first >= low, first < high)):
            yield from map(_batch, rows)
            if len(rows) < _ROWS_AT_ONCE:
                return
            low, high = (low, rows[-1].first) if newest_first else (rows[-1].first + 1, high)

    def fingerprints(self, operation_id: str, end: int) -> list[Fingerprint]:
        batches = self.batches(operation_id, end)
        return [each for batch in batches for each in batch.fingerprints[: end - batch.first]]

    def outcomes(self, operation_id: str, end: int, start: int = 0) -> dict[int, str]:
        """By `first`, the outcomes of the batches that hold the messages from `start` to `end`."""
        table = followed_batches
        query = sql.select(table.c.first, table.c.outcomes).order_by(table.c.first)
        within = (*_of(operation_id), table.c.first < end, table.c.first + table.c.size > start)
        return {
            row.first: row.outcomes[: end - row.first] for row in self._database.rows(query.where(*within))
        }

    def cursor(self, server_id: str, queue_id: str) -> StoredCursor:
        query = sql.select(trace_cursors.c.version, trace_cursors.c.body).where(*_at(server_id, queue_id))
        return next((StoredCursor(*row) for row in self._database.rows(query)), StoredCursor())

    def save_cursor(self, server_id: str, queue_id: str, version: int, body: str) -> bool:
        """False if another worker has saved it since `version` was read."""
        values = {"server_id": server_id, "queue_id": queue_id, "version": version + 1, "body": body}
        write: sql.Insert | sql.Update
        if version:
            unchanged = trace_cursors.c.version == version
            write = trace_cursors.update().where(*_at(server_id, queue_id), unchanged).values(values)
        else:
            write = self._database.insert(trace_cursors).values(values).on_conflict_do_nothing()
        return bool(self._database.rows(write.returning(trace_cursors.c.version)))

    def sweep(self) -> None:
        """Drops the batches of operations whose plans have been pruned."""
        kept = sql.select(operations.c.id).where(operations.c.plan != "")
        self._database.change(followed_batches.delete().where(followed_batches.c.operation_id.not_in(kept)))


def _of(operation_id: str) -> Collection[sql.ColumnElement[bool]]:
    return [followed_batches.c.operation_id == operation_id]


def _at(server_id: str, queue_id: str) -> Collection[sql.ColumnElement[bool]]:
    return [trace_cursors.c.server_id == server_id, trace_cursors.c.queue_id == queue_id]


def _results(batch: FollowedBatch) -> dict[str, str]:
    """Neighbours are mostly found by one look, so each time is stored with how often it repeats."""
    times = [(at, len(list(repeats))) for at, repeats in groupby(batch.found_at)]
    return {"outcomes": batch.outcomes, "renamed": json.dumps(batch.renamed), "found_at": json.dumps(times)}


def _batch(row: Any) -> FollowedBatch:
    fingerprints = list(map(_fingerprint, row.fingerprints.split()))
    renamed = {int(at): identity for at, identity in json.loads(row.renamed).items()}
    found_at = [at for at, count in json.loads(row.found_at or "[]") for _ in range(count)]
    marker = codec.load(BatchMarker, row.marker)
    return FollowedBatch(row.operation_id, row.first, fingerprints, row.outcomes, renamed, marker, found_at)


def _fingerprint(text: str) -> Fingerprint:
    identity, _, payload = text.partition(":")
    return Fingerprint(MessageIdentity(identity), payload or None)
