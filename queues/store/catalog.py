"""What discovery has found on each server, and what operators have said about it."""

import secrets
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sql

from queues import codec
from queues.model.keys import digest
from queues.model.other_keys import KeyAnswer, KeyDecision, KeyGroup
from queues.model.queue import DiscoveredKey, QueueSettings
from queues.store.database import Database
from queues.store.tables import discovered_keys, key_decisions, other_keys, queue_settings, revisions

_KEYS_A_STATEMENT = 500
_REVISION = revisions.select().where(revisions.c.server_id == sql.bindparam("server_id"))


@dataclass(frozen=True)
class _Groups:
    groups: tuple[KeyGroup, ...]


class CatalogRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def revision(self, server_id: str) -> str:
        """Changes whenever a server's discovered keys, settings or decisions do."""
        rows = self._database.rows(_REVISION, server_id=server_id)
        return rows[0].stamp if rows else ""

    def discovered_revision(self, server_id: str) -> str:
        """Changes only with the discovered keys, which are many, and need no reading for a new setting."""
        return self.revision(_discovery_revision_id(server_id))

    def discovered_keys(self, server_id: str) -> dict[DiscoveredKey, float]:
        """Returns the discovered keys, each with the time when it was last seen."""
        rows = self._database.rows(discovered_keys.select().where(discovered_keys.c.server_id == server_id))
        return {DiscoveredKey(row.layout, row.key, row.shape): row.seen_at for row in rows}

    def settings(self, server_id: str) -> dict[str, QueueSettings]:
        """Returns each queue's settings, by its name."""
        found: dict[str, dict[str, str]] = {}
        for row in self._database.rows(
            queue_settings.select().where(queue_settings.c.server_id == server_id)
        ):
            found.setdefault(row.queue, {})[row.name] = row.value
        return {queue: QueueSettings(**values) for queue, values in found.items()}

    def save(self, server_id: str, found: Sequence[DiscoveredKey]) -> None:
        rows = [
            vars(each) | {"server_id": server_id, "seen_at": self._database.clock.now()} for each in found
        ]
        with self._database.transaction() as connection:
            self._database.upsert(connection, discovered_keys, rows)
            self._revise(connection, server_id, _discovery_revision_id(server_id))

    def forget(self, server_id: str, layout: str, keys: Sequence[bytes]) -> None:
        own = discovered_keys.delete().where(
            discovered_keys.c.server_id == server_id, discovered_keys.c.layout == layout
        )
        keys = sorted(keys)
        with self._database.transaction() as connection:
            for at in range(0, len(keys), _KEYS_A_STATEMENT):
                connection.execute(own.where(discovered_keys.c.key.in_(keys[at : at + _KEYS_A_STATEMENT])))
            self._revise(connection, server_id, _discovery_revision_id(server_id))

    def set(self, server_id: str, queue: str, **values: str | None) -> None:
        """Stores some settings of a queue. None removes one."""
        rows = [
            {"server_id": server_id, "queue": queue, "name": name, "value": value}
            for name, value in values.items()
            if value is not None
        ]
        columns = queue_settings.c
        with self._database.transaction() as connection:
            self._database.upsert(connection, queue_settings, rows)
            if removed := [name for name, value in values.items() if value is None]:
                own = (columns.server_id == server_id) & (columns.queue == queue)
                connection.execute(queue_settings.delete().where(own, columns.name.in_(removed)))
            self._revise(connection, server_id)

    def decisions(self, server_id: str) -> list[KeyDecision]:
        rows = self._database.rows(key_decisions.select().where(key_decisions.c.server_id == server_id))
        return [KeyDecision(row.pattern, KeyAnswer(row.answer), row.actor, row.at) for row in rows]

    def decide(self, server_id: str, decision: KeyDecision) -> None:
        with self._database.transaction() as connection:
            self._database.upsert(connection, key_decisions, [vars(decision) | {"server_id": server_id}])
            self._revise(connection, server_id)

    def drop_decision(self, server_id: str, pattern: str) -> None:
        own = (key_decisions.c.server_id == server_id) & (key_decisions.c.pattern == pattern)
        with self._database.transaction() as connection:
            connection.execute(key_decisions.delete().where(own))
            self._revise(connection, server_id)

    def groups_revision(self, server_id: str) -> str:
        """It is separate from `revision`, so that keys which come and go never cause a rebuild."""
        rows = self._database.rows(sql.select(other_keys.c.stamp).where(other_keys.c.server_id == server_id))
        return rows[0].stamp if rows else ""

    def groups(self, server_id: str) -> Sequence[KeyGroup]:
        rows = self._database.rows(other_keys.select().where(other_keys.c.server_id == server_id))
        return codec.load(_Groups, zlib.decompress(rows[0].body)).groups if rows else ()

    def save_groups(self, server_id: str, groups: Sequence[KeyGroup]) -> None:
        text = codec.dump(_Groups(tuple(groups))).encode()
        stamp = digest(text) if groups else ""
        if stamp != self.groups_revision(server_id):
            row = {"server_id": server_id, "stamp": stamp, "body": zlib.compress(text, 1)}
            with self._database.transaction() as connection:
                self._database.upsert(connection, other_keys, [row])

    def forget_unseen(self, server_id: str, since: float) -> None:
        unseen = discovered_keys.delete().where(
            discovered_keys.c.server_id == server_id, discovered_keys.c.seen_at < since
        )
        with self._database.transaction() as connection:
            if connection.execute(unseen).rowcount:
                self._revise(connection, server_id, _discovery_revision_id(server_id))

    def revise(self, server_ids: Sequence[str]) -> None:
        """Makes every worker build its list of queues anew."""
        with self._database.transaction() as connection:
            self._revise(connection, *server_ids)

    def _revise(self, connection: sql.Connection, *ids: str) -> None:
        stamp = secrets.token_hex(8)
        self._database.upsert(connection, revisions, [{"server_id": id, "stamp": stamp} for id in ids])


def _discovery_revision_id(server_id: str) -> str:
    return f"{server_id}/findings"
