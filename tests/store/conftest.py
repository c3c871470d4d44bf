from contextlib import closing

import pytest

from queues.store import Store
from tests.support.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    return request.getfixturevalue("postgres").fresh() if request.param == "postgresql" else None


@pytest.fixture
def open_store(tmp_path, cleanup):
    def open_(url):
        store = Store(tmp_path / "data", url)
        cleanup.callback(store.database.engine.dispose)
        return store

    return open_


@pytest.fixture
def store(open_store, database_url):
    return open_store(database_url)
