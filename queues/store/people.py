"""Users, API tokens, and wrong guesses. Only hashes of secrets are kept."""

from dataclasses import dataclass

import sqlalchemy as sql

from queues.store.database import Database
from queues.store.tables import guesses, overrides, tokens, users


@dataclass(frozen=True)
class User:
    name: str
    role: str
    password_hash: str | None
    """None for somebody who signs in through OpenID Connect."""
    nonce: str
    """A sign-in holds it, so a new one ends every sign-in."""
    created_at: float


@dataclass(frozen=True)
class ApiToken:
    name: str
    role: str
    hash: str
    created_by: str
    created_at: float


@dataclass(frozen=True)
class Override:
    """What an admin has decided about somebody from the provider. It outlasts their sign-ins."""

    name: str
    role: str | None
    """None shuts them out."""
    actor: str
    at: float


class PeopleRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def users(self, name: str | None = None) -> list[User]:
        query = users.select().where(*([] if name is None else [users.c.name == name])).order_by(users.c.name)
        return [User(**row._mapping) for row in self._database.rows(query)]

    def tokens(self, hash: str | None = None) -> list[ApiToken]:
        query = (
            tokens.select().where(*([] if hash is None else [tokens.c.hash == hash])).order_by(tokens.c.name)
        )
        return [ApiToken(**row._mapping) for row in self._database.rows(query)]

    def add(self, record: User | ApiToken) -> bool:
        """False if the name is taken."""
        table = users if isinstance(record, User) else tokens
        insert = self._database.insert(table).values(vars(record)).on_conflict_do_nothing()
        return bool(self._database.rows(insert.returning(table.c.name)))

    def update_user(self, name: str, **values: str) -> bool:
        return bool(self._database.change(users.update().where(users.c.name == name).values(values)))

    def remove_user(self, name: str) -> bool:
        return bool(self._database.change(users.delete().where(users.c.name == name)))

    def remove_token(self, name: str) -> bool:
        return bool(self._database.change(tokens.delete().where(tokens.c.name == name)))

    def overrides(self, name: str | None = None) -> dict[str, Override]:
        query = overrides.select().where(*([] if name is None else [overrides.c.name == name]))
        rows = self._database.rows(query.order_by(overrides.c.name))
        return {row.name: Override(**row._mapping) for row in rows}

    def set_override(self, override: Override) -> None:
        with self._database.transaction() as connection:
            self._database.upsert(connection, overrides, [vars(override)])

    def remove_override(self, name: str) -> bool:
        return bool(self._database.change(overrides.delete().where(overrides.c.name == name)))

    def note_guess(self, bucket: str, guess: str, window: float) -> None:
        with self._database.transaction() as connection:
            connection.execute(guesses.delete().where(guesses.c.at < self._database.clock.now() - window))
            self._database.upsert(
                connection, guesses, [{"bucket": bucket, "guess": guess, "at": self._database.clock.now()}]
            )

    def forget_guess(self, guess: str) -> None:
        self._database.change(guesses.delete().where(guesses.c.guess == guess))

    def guesses(self, bucket: str, window: float) -> int:
        query = sql.select(sql.func.count()).where(
            guesses.c.bucket == bucket, guesses.c.at >= self._database.clock.now() - window
        )
        return int(self._database.rows(query)[0][0])
