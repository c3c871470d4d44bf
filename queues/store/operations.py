"""The record of operations. It is the audit log, and what a worker resumes from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

import sqlalchemy as sql

from queues import codec
from queues.errors import Conflict, NotFound
from queues.messages.mask import Mask
from queues.model.outcome import Outcomes
from queues.model.times import DAY
from queues.store.database import Database
from queues.store.tables import operations, policy_runs

OWNERSHIP = 4.0
"""Seconds without a sign of life, after which another worker may take an operation over."""
KEPT = 400 * DAY
"""How long the audit log goes back: a yearly audit, with time to carry it out."""
POLICY_BATCHES_KEPT = 90 * DAY
"""A policy can make thousands a day."""


class Status(StrEnum):
    RUNNING = "running"
    DONE = "done"
    CANCELLED = "cancelled"
    FAILED = "failed"


@dataclass(frozen=True, kw_only=True)
class Operation:
    id: str
    key: str
    """Two requests with the same key are one operation."""
    request: str
    """A digest of what was asked, to notice a key that is used again for something else. Empty if unknown."""
    server_id: str
    server: str
    layout: str
    queue: str
    queue_id: str
    state: str
    action: str
    summary: str
    actor: str
    started_at: float
    ended_at: float | None = None
    status: str = Status.RUNNING
    total: int | None
    changed: int = 0
    gone: int = 0
    refused: int = 0
    note: str | None = None
    plan: str
    progress: str
    cancelling: bool = False
    owner: str | None
    owned_until: float
    trash_until: float | None = None
    undone_by: str | None = None
    undoes: str | None = None
    target_id: str | None = None
    target_state: str | None = None
    front: bool | None = None
    resume_at: float | None = None
    """For a pause that qdeck has yet to end."""
    start_at: float | None = None
    """For a requeue that has yet to start."""
    followed: int | None = None
    """How many requeued messages are being watched for; `returned` of them have died again."""
    returned: int | None = None
    unsettled: bool | None = None
    """It has ended, but Redis has yet to be read and tidied."""
    run_id: str | None = None
    """The Redis process that was last seen to hold its result."""
    prune_at: float | None = None
    """When its plan may be dropped."""
    policy_id: str | None = None
    """The id of the policy that started it."""
    tracing: bool | None = None
    """What becomes of its messages is still being looked for."""
    traced: str | None = None
    """Its `outcomes`, as JSON."""
    restored: int | None = None
    """Of a requeue: how many of its messages undos have made dead letters again."""
    checkpoint: str | None = None
    """Its queue's trace cursor before its first batch. While Redis has that batch, the cursor is true."""
    has_trash: bool = False
    """Whether `trash_until` lay ahead when the row was read. It is not stored."""

    @property
    def outcomes(self) -> Outcomes | None:
        return codec.load(Outcomes, self.traced).with_restored(self.restored or 0) if self.traced else None

    @property
    def running(self) -> bool:
        return self.status == Status.RUNNING

    @property
    def scheduled(self) -> bool:
        return self.running and self.start_at is not None

    @property
    def undoable(self) -> bool:
        return not self.running and not self.undone_by and self.has_trash


class OperationMoves(NamedTuple):
    """What an operation has taken from where, and put where."""

    id: str
    action: str
    status: str
    queue_id: str
    state: str
    target_id: str | None
    target_state: str | None
    front: bool | None
    changed: int
    started_at: float
    ended_at: float | None
    unsettled: bool | None
    progress: str = ""
    undoes: str | None = None
    total: int | None = None


class RequeueRecord(NamedTuple):
    """An operation whose messages are followed, without its plan, which may be large."""

    id: str
    queue_id: str
    policy_id: str | None
    status: str
    changed: int
    started_at: float
    ended_at: float | None
    tracing: bool | None
    restored: int
    outcomes: Outcomes

    @property
    def running(self) -> bool:
        return self.status == Status.RUNNING

    @property
    def unaccounted(self) -> int:
        """How many of its messages are not known to be dead again, finished, removed or restored."""
        known = self.outcomes.dead + self.outcomes.finished + self.outcomes.removed
        return max(0, self.changed - known - self.restored)

    @property
    def taken(self) -> int:
        """Those that have left the queue with no record, and have not been restored."""
        return self.outcomes.with_restored(self.restored).taken


class OperationRecords:
    def __init__(self, database: Database, mask: Mask) -> None:
        self._database, self._mask = database, mask

    def add(self, operation: Operation, reserving: Sequence[str] = ()) -> Operation:
        """Answers the earlier operation if the key has been used. An undo reserves its originals' trash."""
        operation = replace(operation, summary=self._mask.summary(operation.summary))
        row = {column.name: getattr(operation, column.name) for column in operations.columns}
        insert = self._database.insert(operations).values(row).on_conflict_do_nothing()
        with self._database.transaction() as connection:
            added = connection.execute(insert.returning(operations.c.id)).first()
            if added and reserving:
                take = operations.update().where(
                    operations.c.id.in_(reserving),
                    operations.c.undone_by.is_(None),
                    operations.c.trash_until > self._database.clock.now(),
                )
                if connection.execute(take.values(undone_by=operation.id)).rowcount < len(reserving):
                    raise Conflict("That operation has just been undone, or its trash has been freed.")
        return operation if added else self._where(operations.c.key == operation.key)[0]

    def get(self, id: str) -> Operation:
        if found := id.isalnum() and self._operations(_BY_ID, id=id):
            return found[0]
        raise NotFound("There is no operation with that id.")

    def with_key(self, key: str) -> Operation | None:
        return next(iter(self._where(operations.c.key == key)), None)

    def recent(
        self,
        limit: int,
        before: float | None = None,
        containing: Mapping[str, str] | None = None,
        **equal: str,
    ) -> list[Operation]:
        conditions = [operations.c[name] == value for name, value in equal.items()]
        conditions += [
            operations.c[name].icontains(text, autoescape=True) for name, text in (containing or {}).items()
        ]
        if before:
            conditions.append(operations.c.started_at < before)
        return self._where(*conditions, limit=limit)

    def queues_touched(self, server_id: str, since: float, *, running: bool = True) -> set[str]:
        """The ids of the queues that an operation may have changed since then."""
        when = (operations.c.ended_at >= since) | (_AT_WORK if running else sql.false())
        query = sql.select(operations.c.queue_id, operations.c.target_id).where(
            operations.c.server_id == server_id, when
        )
        return {id for row in self._database.rows(query) for id in row if id}

    def moves(self, server_id: str, since: float) -> list[OperationMoves]:
        """Returns the moves of the operations that have been at work since then."""
        return [OperationMoves(*row) for row in self._database.rows(_MOVES, server=server_id, since=since)]

    def checkpoints(self, ids: Collection[str]) -> list[str]:
        query = sql.select(operations.c.checkpoint).where(_AMONG_IDS)
        return [row.checkpoint for row in self._database.rows(query, ids=list(ids)) if row.checkpoint]

    def traced(self, server_id: str, queue_id: str | None = None) -> list[RequeueRecord]:
        """Returns the requeues whose messages are still being looked for."""
        if queue_id:
            return self._requeues(_TRACED_IN_QUEUE, server=server_id, queue=queue_id)
        return self._requeues(_TRACED, server=server_id)

    def requeues(self, ids: Collection[str]) -> list[RequeueRecord]:
        return self._requeues(_REQUEUES_BY_ID, ids=list(ids)) if ids else []

    def policy_batches(self, server_id: str, since: float, also: Collection[str]) -> list[RequeueRecord]:
        """Returns the policies' requeues that are traced, or have been at work since then."""
        return self._requeues(_POLICY_BATCHES, server=server_id, since=since, ids=list(also))

    def restorable(self, server_ids: Sequence[str], queue_id: str | None = None) -> list[RequeueRecord]:
        """The batches of policies whose copies are still kept."""
        kept = (
            operations.c.trash_until > self._database.clock.now(),
            operations.c.undone_by.is_(None),
            ~_RUNNING,
        )
        mine = [operations.c.server_id.in_(server_ids), operations.c.policy_id.is_not(None), *kept]
        if queue_id:
            mine.append(operations.c.queue_id == queue_id)
        return self._requeues(_REQUEUES.where(*mine))

    def undos(self, queue_id: str, since: float) -> dict[str, int]:
        """How many messages each undo on a queue has restored, of those that began since then."""
        query = sql.select(operations.c.id, operations.c.changed).where(
            operations.c.queue_id == queue_id,
            operations.c.undoes.is_not(None),
            operations.c.started_at >= since,
        )
        return {row.id: row.changed for row in self._database.rows(query)}

    def timed_pauses(self, server_id: str) -> list[Operation]:
        return self._operations(_TIMED_PAUSES, server=server_id)

    def scheduled(self, server_ids: Sequence[str]) -> list[Operation]:
        return self._where(operations.c.server_id.in_(server_ids), _RUNNING, ~_AT_WORK)

    def between(
        self, server_ids: Sequence[str], start: float, end: float, queue_id: str | None, limit: int
    ) -> list[Operation]:
        """Returns the operations that began in that time, but no exports, reveals or downloads."""
        mine = [operations.c.server_id.in_(server_ids), _RUNNING | operations.c.ended_at.is_not(None)]
        if queue_id:
            mine.append((operations.c.queue_id == queue_id) | (operations.c.target_id == queue_id))
        return self._where(*mine, operations.c.started_at.between(start, end), limit=limit)

    def changed_since(self, server_id: str, start: float, queue_id: str | None = None) -> list[Operation]:
        """Returns the operations at work since then, but no exports, reveals or downloads."""
        mine = [
            operations.c.server_id == server_id,
            *([operations.c.queue_id == queue_id] if queue_id else []),
        ]
        return self._where(*mine, _AT_WORK | (operations.c.ended_at >= start), limit=100)

    def report(self, id: str, owner: str, **values: Any) -> Operation | None:
        """Records an owner's progress. None if the operation has another owner by now."""
        mine = operations.update().where(
            operations.c.id == id, operations.c.owner == owner, _RUNNING | _UNSETTLED
        )
        rows = self._database.rows(mine.values(values).returning(operations))
        return self._operation(rows[0]) if rows else None

    def release(self, id: str, owner: str, until: float, note: str | None) -> None:
        """Leaves a scheduled operation to whoever adopts it then."""
        mine = operations.update().where(operations.c.id == id, operations.c.owner == owner)
        self._database.change(mine.values(owner=None, owned_until=until, note=note))

    def update(self, id: str, **values: Any) -> None:
        self._database.change(operations.update().where(operations.c.id == id).values(values))

    def renew(self, ids: list[str], owner: str, seconds: float = OWNERSHIP) -> None:
        mine = operations.update().where(operations.c.id.in_(ids), operations.c.owner == owner)
        self._database.change(mine.values(owned_until=self._database.clock.now() + seconds))

    def adopt(
        self, server_id: str, owner: str, queue_id: str | None = None, also: Sequence[str] = ()
    ) -> list[Operation]:
        """Takes over the running and unsettled operations whose owners have died, or whose time has come.

        With a queue, only its unsettled ones, and the running ones that `also` names.
        """
        wanted = _RUNNING | _UNSETTLED
        if queue_id:
            wanted = _touches(queue_id) & (_UNSETTLED | (_RUNNING & operations.c.id.in_(also)))
        unowned = (operations.c.owned_until < self._database.clock.now()) | (
            operations.c.owner.is_(None) & operations.c.cancelling
        )
        orphaned = (operations.c.server_id == server_id, wanted, unowned)
        if not self._where(*orphaned, limit=1):
            return []
        take = (
            operations.update()
            .where(*orphaned)
            .values(owner=owner, owned_until=self._database.clock.now() + OWNERSHIP)
        )
        return [self._operation(row) for row in self._database.rows(take.returning(operations))]

    def is_settling(self, server_id: str, queue_id: str) -> bool:
        """Tells whether a worker is comparing an ended operation on the queue with its receipt."""
        owned = operations.c.owned_until >= self._database.clock.now()
        return bool(
            self._where(operations.c.server_id == server_id, _touches(queue_id), _UNSETTLED, owned, limit=1)
        )

    def run_ids(self, server_id: str, since: float) -> dict[str, str]:
        """For each settled operation that has ended since then, the process that held its result."""
        return {row.id: row.run_id for row in self._database.rows(_RUN_IDS, server=server_id, since=since)}

    def unsettle(self, ids: Sequence[str]) -> None:
        if ids:
            settled = operations.update().where(
                operations.c.id.in_(ids), operations.c.unsettled == sql.false()
            )
            self._database.change(settled.values(unsettled=True, owned_until=0))

    def prune(self) -> None:
        """Drops the plans that nothing needs any more. The rest of each row is the audit log."""
        now = self._database.clock.now()
        if self._database.rows(_ANY_LAPSED, now=now):
            self._database.change(_PRUNE, now=now)

    def delete_old(self, most: int) -> int:
        """Deletes the oldest of those that have outlived the audit log, and returns how many."""
        now = self._database.clock.now()
        ended_at = sql.func.coalesce(operations.c.ended_at, operations.c.started_at)
        old = (ended_at < now - KEPT) | (
            operations.c.policy_id.is_not(None) & (ended_at < now - POLICY_BATCHES_KEPT)
        )
        unused = (~_RUNNING, _RELEASED, ~_NEEDED_BY_ITS_POLICY)
        query = sql.select(operations.c.id).where(
            operations.c.started_at < now - POLICY_BATCHES_KEPT, old, *unused
        )
        ids = [row.id for row in self._database.rows(query.order_by(operations.c.started_at).limit(most))]
        return self._database.change(operations.delete().where(_AMONG_IDS, *unused), ids=ids) if ids else 0

    def give_up_undo(self, id: str) -> bool:
        """Ends the undo window now, unless an undo has begun."""
        open_ = (
            operations.c.id == id,
            operations.c.undone_by.is_(None),
            operations.c.trash_until.is_not(None),
        )
        return bool(self._database.change(operations.update().where(*open_, ~_RUNNING).values(trash_until=0)))

    def expired_trash(self, server_id: str) -> list[Operation]:
        return self._operations(_EXPIRED_TRASH, server=server_id, now=self._database.clock.now())

    def _operation(self, row: sql.Row[Any]) -> Operation:
        """Reads a row, and masks its summary, which may be older than the present mask."""
        masked = {
            "summary": self._mask.summary(row.summary),
            "note": row.note and self._mask.keys_in(row.note),
        }
        return Operation(
            **{**row._mapping, **masked}, has_trash=(row.trash_until or 0) > self._database.clock.now()
        )

    def _requeues(self, query: sql.Executable, **parameters: object) -> list[RequeueRecord]:
        return [
            RequeueRecord._make((*row[:-2], row.restored or 0, codec.load(Outcomes, row.traced or "{}")))
            for row in self._database.rows(query, **parameters)
        ]

    def _operations(self, query: sql.Executable, **parameters: object) -> list[Operation]:
        return [self._operation(row) for row in self._database.rows(query, **parameters)]

    def _where(self, *conditions: sql.ColumnElement[bool], limit: int | None = None) -> list[Operation]:
        return self._operations(_NEWEST_FIRST.where(*conditions).limit(limit))


_RUNNING = operations.c.status == Status.RUNNING.value
_AT_WORK = _RUNNING & operations.c.start_at.is_(None)
_UNSETTLED = operations.c.unsettled == sql.true()

# The leader runs these every second or at every poll. Building a query costs more than running it.
_OF_SERVER = operations.c.server_id == sql.bindparam("server")
_ENDED_SINCE = operations.c.ended_at >= sql.bindparam("since")
_AMONG_IDS = operations.c.id.in_(sql.bindparam("ids", expanding=True))
_TRACING = operations.c.tracing == sql.true()
_RELEASED = sql.and_(
    operations.c.trash_until.is_(None),
    operations.c.resume_at.is_(None),
    operations.c.unsettled.is_not(sql.true()),
    operations.c.tracing.is_not(sql.true()),
)
_LAPSED = sql.and_(operations.c.prune_at < sql.bindparam("now"), _RELEASED)
# A policy that was interrupted has stored only the key of its last batch, shortly before that began.
_NEEDED_BY_ITS_POLICY = (
    sql.exists()
    .where(
        policy_runs.c.server_id == operations.c.server_id,
        policy_runs.c.policy_id == operations.c.policy_id,
        policy_runs.c.queue_id == operations.c.queue_id,
        policy_runs.c.body.contains(operations.c.id) | (policy_runs.c.at < operations.c.started_at + DAY),
    )
    .correlate(operations)
)
_ANY_LAPSED = sql.select(operations.c.id).where(_LAPSED).limit(1)
_PRUNE = operations.update().where(_LAPSED).values(checkpoint=None, plan="", progress="", prune_at=None)
_MOVES = sql.select(*(operations.c[name] for name in OperationMoves._fields)).where(
    _OF_SERVER, _AT_WORK | _ENDED_SINCE
)
_RUN_IDS = sql.select(operations.c.id, operations.c.run_id).where(
    _OF_SERVER,
    _ENDED_SINCE,
    operations.c.run_id != "",
    operations.c.plan != "",
    operations.c.unsettled == sql.false(),
)

_NEWEST_FIRST = operations.select().order_by(operations.c.started_at.desc())
_BY_ID = operations.select().where(operations.c.id == sql.bindparam("id"))
_TIMED_PAUSES = _NEWEST_FIRST.where(_OF_SERVER, operations.c.resume_at > 0, ~_RUNNING)
_EXPIRED_TRASH = _NEWEST_FIRST.where(
    _OF_SERVER, operations.c.trash_until < sql.bindparam("now"), operations.c.undone_by.is_(None)
)

_REQUEUES = sql.select(
    *(operations.c[name] for name in RequeueRecord._fields if name != "outcomes"), operations.c.traced
).order_by(operations.c.started_at)
_REQUEUES_BY_ID = _REQUEUES.where(_AMONG_IDS)
_TRACED = _REQUEUES.where(_OF_SERVER, _TRACING)
_TRACED_IN_QUEUE = _TRACED.where(operations.c.queue_id == sql.bindparam("queue"))
_POLICY_BATCHES = _REQUEUES.where(
    _OF_SERVER, operations.c.policy_id.is_not(None), _TRACING | _ENDED_SINCE | _AMONG_IDS
)


def _touches(queue_id: str) -> sql.ColumnElement[bool]:
    return (operations.c.queue_id == queue_id) | (operations.c.target_id == queue_id)
