"""Signed-in browsers. Only a hash of each one's secret is kept."""

from dataclasses import dataclass

import sqlalchemy as sql

from queues.store.database import Database
from queues.store.tables import sign_ins


@dataclass(frozen=True)
class SignIn:
    id: str
    """The hash of the secret in the cookie."""
    name: str
    nonce: str
    """The user's, or the admin token's, when it began. It holds only while that is unchanged."""
    address: str
    browser: str
    began_at: float
    until: float
    ended: bool = False
    """An ended one is kept until its time is up, so that it cannot be stored again."""


class SignInRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, sign_in: SignIn) -> None:
        with self._database.transaction() as connection:
            connection.execute(sign_ins.delete().where(sign_ins.c.until < self._database.clock.now()))
            connection.execute(self._database.insert(sign_ins).values(vars(sign_in)).on_conflict_do_nothing())

    def get(self, id: str) -> SignIn | None:
        rows = self._database.rows(sign_ins.select().where(sign_ins.c.id == id))
        return SignIn(**rows[0]._mapping) if rows else None

    def open(self, name: str, nonce: str) -> list[SignIn]:
        """Newest first."""
        query = sign_ins.select().where(*_open(name, self._database.clock.now()), sign_ins.c.nonce == nonce)
        rows = self._database.rows(query.order_by(sign_ins.c.began_at.desc()))
        return [SignIn(**row._mapping) for row in rows]

    def extend(self, id: str, until: float) -> None:
        self._database.change(sign_ins.update().where(sign_ins.c.id == id).values(until=until))

    def end(self, name: str, id: str | None = None) -> int:
        """One of somebody's sign-ins, or all. Answers how many were open."""
        one = [] if id is None else [sign_ins.c.id == id]
        return self._database.change(
            sign_ins.update().where(*_open(name, self._database.clock.now()), *one).values(ended=True)
        )


def _open(name: str, now: float) -> list[sql.ColumnElement[bool]]:
    return [sign_ins.c.name == name, sign_ins.c.until > now, ~sign_ins.c.ended]
