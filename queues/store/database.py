"""The connection to the store, brought up to today's format when it opens."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module
from operator import itemgetter
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError, IntegrityError

from queues.errors import StoreFailed
from queues.model.clock import Clock

FORMAT = "0013"
"""The newest migration. Knowing it saves loading Alembic at every start."""

# An import's bodies pass through the store, and must not linger in its free pages.
# Each connection has a cache, of 2 MB by default, which any other connection's write makes useless.
_PRAGMAS = "PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; PRAGMA cache_size=-512"
_SQLITE_LOCK = ("PRAGMA journal_mode=WAL", "BEGIN IMMEDIATE")
_POSTGRESQL_LOCK = ("SELECT pg_advisory_xact_lock(hashtext('qdeck migration'))",)
_TIMED_OUT = "timeout expired"
_REST = 5
"""Seconds for which a PostgreSQL that did not answer is left alone."""
_MIGRATION_TIMEOUT = 1800


class Database:
    """SQLite in the data folder, or PostgreSQL if there is a URL."""

    def __init__(self, folder: Path, url: str | None, clock: Clock) -> None:
        self.clock = clock
        self.engine = _postgresql(url) if url else _sqlite(folder)
        self._insert: Any = import_module(f"sqlalchemy.dialects.{self.engine.name}").insert
        self._silent_until = 0.0
        self._thread = threading.local()
        with self.transaction() as connection:
            if outdated := _format(connection) != FORMAT:
                _migrate(connection, folder)
        if outdated:
            # The connection that migrated has a longer timeout.
            self.engine.dispose()

    @contextmanager
    def transaction(self) -> Iterator[sql.Connection]:
        if shared := getattr(self._thread, "connection", None):
            yield shared
            return
        self._check_silence()
        try:
            with self.engine.begin() as connection:
                self._silent_until = 0
                yield connection
        except IntegrityError:
            raise
        except sql.exc.TimeoutError:
            raise _failed("all its connections are busy") from None
        except DBAPIError as error:
            reason = str(error.orig).splitlines()[0].rstrip(".")
            self._silent_until = self.clock.monotonic() + _REST if _TIMED_OUT in reason else 0
            raise _failed(reason) from None

    @contextmanager
    def together(self) -> Iterator[None]:
        """All that this thread writes within it is stored, or none of it. It does not nest."""
        with self.transaction() as self._thread.connection:
            try:
                yield
            finally:
                self._thread.connection = None

    def _check_silence(self) -> None:
        """A silent host would cost each caller the whole timeout. After a rest, one finds out for all."""
        if self.clock.monotonic() < self._silent_until:
            raise _failed(f"connection {_TIMED_OUT}")
        if self._silent_until:
            self._silent_until = self.clock.monotonic() + _REST

    def rows(self, query: sql.Executable, **parameters: object) -> Sequence[Any]:
        with self.transaction() as connection:
            return connection.execute(query, parameters).all()

    def change(self, statement: sql.Executable, **parameters: object) -> int:
        """How many rows it changed."""
        with self.transaction() as connection:
            return connection.execute(statement, parameters).rowcount

    def insert(self, table: sql.Table) -> sqlite.Insert:
        """An insert that can say what to do on a conflict."""
        insert: sqlite.Insert = self._insert(table)
        return insert

    def upsert(self, connection: sql.Connection, table: sql.Table, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            insert = self.insert(table)
            rest = {name: insert.excluded[name] for name in rows[0] if name not in table.primary_key.columns}
            # Two writers that lock the same rows in different orders would deadlock.
            rows = sorted(rows, key=itemgetter(*table.primary_key.columns.keys()))
            connection.execute(
                insert.on_conflict_do_update(index_elements=table.primary_key, set_=rest), rows
            )


def _failed(reason: str) -> StoreFailed:
    return StoreFailed(f"qdeck's own store cannot be used: {reason}.")


def _sqlite(folder: Path) -> sql.Engine:
    path = folder / "qdeck.sqlite"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise StoreFailed(f"Cannot use the data folder {folder}: {error.strerror}.") from None
    url = sql.URL.create("sqlite", database=str(path))
    engine = sql.create_engine(url, connect_args={"timeout": 5}, max_overflow=-1, hide_parameters=True)
    sql.event.listen(engine, "connect", lambda raw, _: raw.executescript(_PRAGMAS))
    return engine


def _postgresql(url: str) -> sql.Engine:
    from queues.store.postgresql import engine_for

    return engine_for(url)


def _migrate(connection: sql.Connection, folder: Path) -> None:
    """Workers and instances start together. The others wait here, and then find nothing left to do."""
    from alembic import command, config, util
    from filelock import FileLock

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "queues.store:migrations")
    on_sqlite = connection.engine.name == "sqlite"
    if not on_sqlite:
        driver: Any = connection.connection.driver_connection
        driver.answer_timeout = _MIGRATION_TIMEOUT
    with FileLock(folder / "migration.lock") if on_sqlite else nullcontext():
        for statement in _SQLITE_LOCK if on_sqlite else _POSTGRESQL_LOCK:
            connection.exec_driver_sql(statement)
        try:
            command.upgrade(settings, "head")
        except util.CommandError:
            raise StoreFailed("The store was written by a newer qdeck. Upgrade this one.") from None
        connection.commit()


def _format(connection: sql.Connection) -> str | None:
    if not sql.inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
