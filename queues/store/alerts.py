"""Alerts, the rules made in the browser, and mutes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any

import sqlalchemy as sql

from queues.model.keys import digest
from queues.model.severity import Severity
from queues.store.database import Database
from queues.store.notifications import AlertEvent
from queues.store.tables import alerts, announcements, mutes, rules

KEPT = 90 * 86400
_UNQUEUED = "jobs:"
_NEWEST_FIRST = alerts.select().order_by(alerts.c.fired_at.desc().nulls_last())
_RULES = rules.select().order_by(rules.c.saved_at)


class AlertPhase(StrEnum):
    PENDING = "pending"
    FIRING = "firing"
    RESOLVED = "resolved"
    WITHDRAWN = "withdrawn"
    """It ended, though its queue was not seen to recover."""


def family_id(pattern: str) -> str:
    """Returns the queue id under which a family's alerts are stored."""
    return f"family:{digest(pattern.encode())}"


def unqueued_id(layout: str) -> str:
    """Returns the queue id for the alerts on those job types of a layout that have no known queue."""
    return f"{_UNQUEUED}{layout}"


def unqueued_layout(queue_id: str) -> str | None:
    """Returns the layout of an `unqueued_id`, and None for any other id."""
    return queue_id.removeprefix(_UNQUEUED) if queue_id.startswith(_UNQUEUED) else None


@dataclass(frozen=True, kw_only=True)
class Alert:
    id: str
    """Its key for receivers. A hand-over keeps it."""
    open_key: str | None
    """Unique until it resolves, so that two samplers cannot open the same alert."""
    server_id: str
    server: str
    queue_id: str
    """Empty for an alert about the server."""
    queue: str | None
    """The queue's name, or the family's pattern."""
    layout: str | None
    rule_id: str
    routes: str
    """A JSON list of the routes that have been told of it."""
    status: str
    since: float
    fired_at: float | None = None
    resolved_at: float | None = None
    announced_at: float | None = None
    summary: str
    severity: str = Severity.CRITICAL

    @property
    def family(self) -> str | None:
        return self.queue if self.layout is None else None

    @property
    def unqueued_layout(self) -> str | None:
        """The layout, if it is about a job type whose queue is not known."""
        return unqueued_layout(self.queue_id)


@dataclass(frozen=True)
class Mute:
    scope: str
    """The ids of its server and queue, joined; or a digest of its glob."""
    until: float
    actor: str
    server: str | None = None
    layout: str | None = None
    queue: str | None = None
    """With no layout, a glob."""

    @property
    def glob(self) -> str | None:
        return self.queue if self.layout is None else None


@dataclass(frozen=True)
class Transition:
    """An alert as it was and as it becomes. None is no alert."""

    before: Alert | None
    after: Alert | None
    event: AlertEvent | None = None


@cache
def _open_alerts(server_id: str | None) -> sql.Executable:
    """Builds the query once, since it runs at every poll."""
    query = _NEWEST_FIRST.where(alerts.c.open_key.is_not(None))
    return query.where(alerts.c.server_id == server_id) if server_id else query


class AlertRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def open(self, server_id: str | None = None) -> list[Alert]:
        return self._alerts(_open_alerts(server_id))

    def resolved(self, limit: int) -> list[Alert]:
        return self._where(alerts.c.resolved_at.is_not(None), limit=limit)

    def fired_since(
        self, server_id: str, queue_id: str, start: float, family: str | None = None
    ) -> list[Alert]:
        """Returns the alerts of a queue and of its family that have fired since `start`."""
        ids = [queue_id, family_id(family)] if family else [queue_id]
        mine = (alerts.c.server_id == server_id, alerts.c.queue_id.in_(ids))
        return self._where(*mine, alerts.c.fired_at >= start, limit=100)

    def between(
        self, server_ids: Sequence[str], start: float, end: float, queue_ids: Sequence[str] | None, limit: int
    ) -> list[Alert]:
        """Returns the alerts that fired or ended in that time."""
        mine = [alerts.c.server_id.in_(server_ids)]
        if queue_ids:
            mine.append(alerts.c.queue_id.in_(queue_ids))
        when = alerts.c.fired_at.between(start, end) | alerts.c.resolved_at.between(start, end)
        return self._where(*mine, when, limit=limit)

    def apply(self, transitions: list[Transition]) -> None:
        """Stores transitions with their events. One that another worker has made first is skipped."""
        if not transitions:
            return
        with self._database.transaction() as connection:
            for each in transitions:
                applied = connection.execute(self._statement(each).returning(alerts.c.id)).first()
                if applied and each.event:
                    connection.execute(announcements.insert().values(vars(each.event)))
            expired = alerts.c.fired_at < self._database.clock.now() - KEPT
            connection.execute(alerts.delete().where(expired, alerts.c.open_key.is_(None)))

    def _statement(self, transition: Transition) -> sql.Insert | sql.Update | sql.Delete:
        before, after = transition.before, transition.after
        if before is None:
            return self._database.insert(alerts).values(vars(after)).on_conflict_do_nothing()
        unchanged = sql.and_(
            alerts.c.id == before.id,
            alerts.c.status == before.status,
            alerts.c.open_key == before.open_key,
            alerts.c.announced_at.is_not_distinct_from(before.announced_at),
        )
        if after is None:
            return alerts.delete().where(unchanged)
        return alerts.update().where(unchanged).values(vars(after))

    def _where(self, *conditions: sql.ColumnElement[bool], limit: int) -> list[Alert]:
        return self._alerts(_NEWEST_FIRST.where(*conditions).limit(limit))

    def _alerts(self, query: sql.Executable) -> list[Alert]:
        return [Alert(**row._mapping) for row in self._database.rows(query)]

    def rules(self) -> dict[str, dict[str, Any]]:
        """Returns the rules made in the browser by id, each as it was typed."""
        rows = self._database.rows(_RULES)
        return {row.id: json.loads(row.body) for row in rows}

    def save_rule(self, id: str, typed: dict[str, Any], actor: str) -> None:
        row = {"id": id, "body": json.dumps(typed), "actor": actor, "saved_at": self._database.clock.now()}
        with self._database.transaction() as connection:
            self._database.upsert(connection, rules, [row])

    def delete_rule(self, id: str) -> None:
        self._database.change(rules.delete().where(rules.c.id == id))

    def mutes(self, now: float) -> list[Mute]:
        """Returns the mutes that are in force, the soonest to end first."""
        rows = self._database.rows(mutes.select().where(mutes.c.until > now).order_by(mutes.c.until))
        return [Mute(**row._mapping) for row in rows]

    def mute(self, mute: Mute) -> None:
        with self._database.transaction() as connection:
            connection.execute(mutes.delete().where(mutes.c.until < self._database.clock.now() - KEPT))
            self._database.upsert(connection, mutes, [vars(mute)])

    def unmute(self, scope: str) -> None:
        self._database.change(mutes.delete().where(mutes.c.scope == scope))
