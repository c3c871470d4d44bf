"""How often policies have requeued each message. It is kept here, so that no body has to be changed."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import sqlalchemy as sql

from queues.model.keys import digest
from queues.store.database import Database
from queues.store.policies import UNTOUCHED_KEPT
from queues.store.tables import attempts

KEPT = 86400
"""Seconds for which a message is remembered after it was last seen dead or held."""
_AT_ONCE = 1000


@dataclass(frozen=True)
class Attempts:
    identity: str
    attempts: int = 0
    copies_left: int = 0
    """Equal messages share a row. So many of them have yet to be sent before its count rises."""
    at: float = 0
    """When it was last sent. For one that was refused, a later time, before which it is left alone."""
    gave_up: int = 0
    """So many of its oldest copies stay dead. The rest of the row is about any others."""
    payload: str | None = None
    """As it was last sent."""
    passed_at: float | None = None
    """When its round ended, and it had not come back."""
    seen_at: float = 0

    def sent(self, count: int, copies: int, now: float, payload: str | None = None) -> "Attempts":
        """Returns the row after `count` of the `copies` that are still to be tried have been sent."""
        left = max(0, min(self.copies_left or copies, copies) - count)
        return Attempts(
            self.identity, self.attempts + (not left), left, now, self.gave_up, payload, None, now
        )

    def unsent(self, count: int) -> "Attempts":
        """Returns the row after Redis has gone back to before `count` of its copies were sent."""
        attempts = max(0, self.attempts - (not self.copies_left))
        return replace(self, attempts=attempts, copies_left=self.copies_left + count, passed_at=None)

    def afresh(self, now: float, gave_up: int) -> "Attempts":
        return Attempts(self.identity, at=now, gave_up=gave_up, seen_at=now)


class AttemptRecords:
    """The attempts in one state of one queue. Its policies share them, so two do not double the tries."""

    def __init__(self, database: Database, server_id: str, queue_id: str, state: str) -> None:
        self._database, self._scope = database, digest(f"{server_id} {queue_id} {state}".encode())
        self._mine = attempts.c.scope == self._scope

    def of(self, identities: Collection[str]) -> dict[str, Attempts]:
        columns = [column for column in attempts.columns if column.name != "scope"]
        query, names = attempts.select().with_only_columns(*columns).where(self._mine), list(identities)
        return {
            row.identity: Attempts(*row)
            for at in range(0, len(names), _AT_ONCE)
            for row in self._database.rows(query.where(attempts.c.identity.in_(names[at : at + _AT_ONCE])))
        }

    def save(self, rows: Iterable[Attempts]) -> None:
        if values := list({row.identity: vars(row) | {"scope": self._scope} for row in rows}.values()):
            with self._database.transaction() as connection:
                self._database.upsert(connection, attempts, values)

    def forget(self, identities: Collection[str]) -> None:
        self._database.change(attempts.delete().where(self._mine, attempts.c.identity.in_(identities)))

    def mark_passed(self, identities: Collection[str]) -> None:
        names = list(identities)
        for at in range(0, len(names), _AT_ONCE):
            some = attempts.update().where(self._mine, attempts.c.identity.in_(names[at : at + _AT_ONCE]))
            self._database.change(some.values(passed_at=self._database.clock.now()))

    def given_up(self) -> dict[str, int]:
        query = sql.select(attempts.c.identity, attempts.c.gave_up).where(self._mine, attempts.c.gave_up > 0)
        return {row.identity: row.gave_up for row in self._database.rows(query)}

    def forget_given_up(self) -> None:
        self._database.change(attempts.delete().where(self._mine, attempts.c.gave_up > 0))

    def forget_unseen(self) -> None:
        """Call it only after the queue has been read, or what is still dead would be tried afresh."""
        self._database.change(
            attempts.delete().where(self._mine, attempts.c.seen_at < self._database.clock.now() - KEPT)
        )


def sweep_attempts(database: Database) -> None:
    """Drops those of queues that no policy reads any more."""
    database.change(attempts.delete().where(attempts.c.seen_at < database.clock.now() - UNTOUCHED_KEPT))
