import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from queues.errors import StoreFailed
from queues.store import Store, tables
from queues.store.database import FORMAT


def test_the_migrations_give_todays_tables(deck):
    with deck.store.database.transaction() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, tables.metadata) == []
        assert context.get_current_revision() == FORMAT


def test_a_store_from_a_newer_qdeck_is_refused(deck):
    with deck.store.database.transaction() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreFailed, match="newer qdeck"):
        Store(deck.settings.data)


def test_a_lease_has_one_holder_until_it_lapses(deck):
    leases = deck.store.leases
    assert [leases.hold("x", holder, 60) for holder in ("a", "b", "a")] == [True, False, True]
    leases.hold("x", "a", -1)
    assert [leases.hold("x", holder, 60) for holder in ("b", "a")] == [True, False]
