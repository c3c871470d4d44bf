"""The connection to the store, brought up to today's format when it opens."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError, IntegrityError

from queues.errors import StoreFailed

FORMAT = "0003"
"""The newest migration. Knowing it saves loading Alembic at every start."""

# An import's bodies pass through the store, and must not linger in its free pages.
_PRAGMAS = "PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON"


class Database:
    def __init__(self, folder: Path) -> None:
        path = folder / "qdeck.sqlite"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
        except OSError as error:
            raise StoreFailed(f"Cannot use the data folder {folder}: {error.strerror}.") from None
        self.engine = sql.create_engine(
            sql.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 5},
            max_overflow=-1,
            hide_parameters=True,
        )
        sql.event.listen(self.engine, "connect", lambda raw, _: raw.executescript(_PRAGMAS))
        with self.transaction() as connection:
            if _format(connection) != FORMAT:
                self._migrate(connection, folder)

    @contextmanager
    def transaction(self) -> Iterator[sql.Connection]:
        try:
            with self.engine.begin() as connection:
                yield connection
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise StoreFailed(f"qdeck's own store cannot be used: {error.orig}.") from None

    def rows(self, query: sql.Executable) -> Sequence[Any]:
        with self.transaction() as connection:
            return connection.execute(query).all()

    def change(self, statement: sql.Executable) -> int:
        """How many rows it changed."""
        with self.transaction() as connection:
            return connection.execute(statement).rowcount

    def insert(self, table: sql.Table) -> sqlite.Insert:
        """An insert that can say what to do on a conflict."""
        return sqlite.insert(table)

    def upsert(self, connection: sql.Connection, table: sql.Table, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            insert = self.insert(table)
            rest = {name: insert.excluded[name] for name in rows[0] if name not in table.primary_key.columns}
            connection.execute(
                insert.on_conflict_do_update(index_elements=table.primary_key, set_=rest), rows
            )

    def _migrate(self, connection: sql.Connection, folder: Path) -> None:
        from alembic import command, config, util
        from filelock import FileLock

        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "queues.store:migrations")
        # Workers start together. The others wait here, and then find nothing left to do.
        with FileLock(folder / "migration.lock"):
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                raise StoreFailed("The store was written by a newer qdeck. Upgrade this one.") from None
            connection.commit()


def _format(connection: sql.Connection) -> str | None:
    if not sql.inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
