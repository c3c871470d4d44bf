"""The policies made in the browser, the switches that stop them, and how each stands on each queue."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sql

from queues.errors import Busy
from queues.store.database import Database
from queues.store.tables import policies, policy_runs, policy_stops

ALL = "*"
"""The scope of the switch that stops every policy."""
ENDED_KEPT, UNTOUCHED_KEPT = 86400, 30 * 86400


class Overtaken(Busy):
    """Another worker has saved the state since it was read."""


@dataclass(frozen=True)
class StoredPolicy:
    id: str
    body: str
    ended_at: float | None = None


@dataclass(frozen=True)
class Stop:
    scope: str
    """A policy's id, or ALL."""
    actor: str
    at: float


@dataclass(frozen=True)
class StoredPolicyState:
    """The stored state of one policy on one queue."""

    server_id: str
    policy_id: str
    queue_id: str
    version: int = 0
    """0 until it is first saved."""
    at: float = 0
    body: str = "{}"


class PolicyRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[StoredPolicy]:
        return [StoredPolicy(**row._mapping) for row in self._database.rows(policies.select())]

    def save(self, policy: StoredPolicy) -> None:
        with self._database.transaction() as connection:
            self._database.upsert(connection, policies, [vars(policy)])

    def end(self, id: str) -> None:
        self._database.change(
            policies.update().where(policies.c.id == id).values(ended_at=self._database.clock.now())
        )

    def delete(self, id: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(policies.delete().where(policies.c.id == id))
            connection.execute(policy_runs.delete().where(policy_runs.c.policy_id == id))
            connection.execute(policy_stops.delete().where(policy_stops.c.scope == id))

    def stops(self) -> dict[str, Stop]:
        return {row.scope: Stop(**row._mapping) for row in self._database.rows(policy_stops.select())}

    def stop(self, scope: str, actor: str) -> bool:
        """Tells whether it was running."""
        new = self._database.insert(policy_stops).values(
            scope=scope, actor=actor, at=self._database.clock.now()
        )
        return bool(self._database.rows(new.on_conflict_do_nothing().returning(policy_stops.c.scope)))

    def start(self, scope: str) -> bool:
        """Tells whether it was stopped."""
        return bool(self._database.change(policy_stops.delete().where(policy_stops.c.scope == scope)))

    def states(self, server_ids: Sequence[str], queue_id: str | None = None) -> list[StoredPolicyState]:
        query = policy_runs.select().where(policy_runs.c.server_id.in_(server_ids))
        if queue_id:
            query = query.where(policy_runs.c.queue_id == queue_id)
        return [StoredPolicyState(**row._mapping) for row in self._database.rows(query)]

    def save_state(self, stored: StoredPolicyState, body: str) -> StoredPolicyState:
        """Only if nobody has saved it since it was read, so that each decision is taken once."""
        saved = replace(stored, version=stored.version + 1, at=self._database.clock.now(), body=body)
        write: sql.Insert | sql.Update = policy_runs.update().where(*_is(stored)).values(vars(saved))
        if not stored.version:
            write = self._database.insert(policy_runs).values(vars(saved)).on_conflict_do_nothing()
        if not self._database.rows(write.returning(policy_runs.c.version)):
            raise Overtaken("Another worker is running this policy.")
        return saved

    def sweep(self) -> None:
        now = self._database.clock.now()
        for each in self.all():
            if each.ended_at and each.ended_at < now - ENDED_KEPT:
                self.delete(each.id)
        self._database.change(policy_runs.delete().where(policy_runs.c.at < now - UNTOUCHED_KEPT))


def _is(stored: StoredPolicyState) -> list[sql.ColumnElement[bool]]:
    names = ("server_id", "policy_id", "queue_id", "version")
    return [policy_runs.c[name] == getattr(stored, name) for name in names]
