import socket
import subprocess
import sys
from contextlib import suppress

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy.exc import DBAPIError

from queues.errors import StoreFailed
from queues.model.queue import QueueSettings
from queues.store import tables
from queues.store.database import FORMAT
from queues.store.postgresql import Connection
from tests.support.postgres import PASSWORD
from tests.support.processes import QDECK, clean_environment, eventually, free_port

OPEN_ON_CUE = """
import pathlib, sys
import alembic.command
from queues.store import Store
print(flush=True)
sys.stdin.read()
print(Store(pathlib.Path(sys.argv[1]), sys.argv[2] or None).secrets.get("cookie"))
"""


def test_the_migrations_give_todays_tables(store):
    with store.database.transaction() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, tables.metadata) == []
        assert context.get_current_revision() == FORMAT


def test_a_store_from_a_newer_qdeck_is_refused(store, open_store, database_url):
    with store.database.transaction() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreFailed, match="newer qdeck"):
        open_store(database_url)


@pytest.mark.slow
def test_processes_that_migrate_at_once_all_open_the_same_store(tmp_path, database_url, cleanup):
    command = [sys.executable, "-c", OPEN_ON_CUE, tmp_path / "data", database_url or ""]
    processes = [
        cleanup.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        for _ in range(3)
    ]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert len({process.stdout.read() for process in processes}) == 1
    assert [process.wait() for process in processes] == [0, 0, 0]


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("qdeck:{password}@127.0.0.1:{closed}/postgres", "refused"),
        ("qdeck:{password}x@127.0.0.1:{port}/postgres", "password authentication failed"),
        ("qdeck:{password}@127.0.0.1:{port}/missing", '"missing" does not exist'),
        ("qdeck:{password}@127.0.0.1:{port}/postgres?colour=red", "colour"),
        ("qdeck:{password}@127.0.0.1/postgres?port=x", "cannot be read"),
        ("qdeck:{password}", "cannot be read"),
        ("qdeck:a@{password}@127.0.0.1:{port}/postgres", "percent-encode"),
        ("qdeck:a@127.0.0.1:{port}/{password}?b@127.0.0.1:{port}/postgres", "percent-encode"),
    ],
)
def test_a_wrong_url_is_explained_without_its_password(open_store, postgres, url, words):
    with pytest.raises(StoreFailed, match=words) as failure:
        open_store("postgresql://" + url.format(password=PASSWORD, port=postgres.port, closed=free_port()))
    assert PASSWORD not in str(failure.value)


def test_serve_ends_with_one_line_if_postgresql_is_down(server, tmp_path):
    environment = clean_environment(
        REDIS_URL=server.url, QDECK_DATABASE_URL=f"postgres://qdeck:{PASSWORD}@127.0.0.1:{free_port()}/x"
    )
    ended = subprocess.run([QDECK, "serve"], env=environment, cwd=tmp_path, capture_output=True, text=True)
    [line] = ended.stderr.splitlines()
    assert ended.returncode and "own store cannot be used" in line and PASSWORD not in line


def test_a_database_made_with_no_encoding_keeps_any_text(open_store, postgres):
    store = open_store(postgres.fresh("ENCODING SQL_ASCII TEMPLATE template0"))
    store.catalog.set("s", "队列", pop="left")
    assert store.catalog.settings("s") == {"队列": QueueSettings("left")}


def test_a_postgresql_that_has_gone_silent_is_not_waited_for_by_every_call(open_store, postgres):
    store = open_store(postgres.fresh())
    postgres.stop()
    try:
        with socket.create_server(("127.0.0.1", postgres.port)) as silent:
            for _ in range(3):
                with pytest.raises(StoreFailed, match="timeout"):
                    store.people.users()
            silent.setblocking(False)
            silent.accept()[0].close()
            with pytest.raises(BlockingIOError):
                silent.accept()
    finally:
        postgres.start()


@pytest.mark.slow
def test_a_frozen_postgresql_is_given_up_on_and_used_again_once_it_thaws(open_store, postgres, monkeypatch):
    store = open_store(postgres.fresh())
    with store.database.transaction() as connection, postgres.frozen(), monkeypatch.context() as patch:
        patch.setattr(Connection, "answer_timeout", 0.2)
        with pytest.raises(DBAPIError, match="answer timeout"):
            connection.exec_driver_sql("SELECT 1")
        connection.rollback()
    store.people.users()
    with postgres.frozen(), monkeypatch.context() as patch:
        patch.setattr(Connection, "answer_timeout", 0.2)
        with pytest.raises(StoreFailed, match="timeout"):
            store.people.users()

    def answers():
        with suppress(StoreFailed):
            return store.people.users() == []

    eventually(answers)


@pytest.mark.slow
def test_the_live_counts_are_served_while_postgresql_is_frozen(serve, postgres, r):
    dashboard = serve(environment={"QDECK_DATABASE_URL": postgres.fresh()})
    with postgres.frozen():
        r.lpush("mail", "a", "b")
        assert dashboard.get("/healthz").ok
        assert "own store cannot be used" in dashboard.get("/api/v1/operations").json()["error"]
        eventually(lambda: dashboard.queues()["mail"]["counts"].get("waiting") == 2, 60)
    eventually(lambda: dashboard.get("/api/v1/operations").ok)


def test_writes_made_together_are_stored_together_or_not_at_all(store):
    with pytest.raises(KeyError), store.database.together():
        store.catalog.set("s", "lost", pop="left")
        raise KeyError
    with store.database.together():
        store.catalog.set("s", "kept", pop="left")
    assert list(store.catalog.settings("s")) == ["kept"]
