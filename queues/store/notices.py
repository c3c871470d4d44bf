"""The outbox. A notice is a row first, reserved by a conditional update, and sent afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import sqlalchemy as sql

from queues.store.database import Database
from queues.store.tables import announcements, notices

KEPT = 30 * 86400


class NoticeKind(StrEnum):
    FIRING = "firing"
    REMINDER = "reminder"
    RESOLVED = "resolved"
    WITHDRAWN = "withdrawn"
    TEST = "test"


class Delivery(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    ABANDONED = "abandoned"


@dataclass(frozen=True)
class Announcement:
    """News of one alert, waiting to share a notice with others."""

    id: str
    at: float
    kind: str
    routes: str
    """A JSON list of names."""
    headline: str
    detail: str


@dataclass(frozen=True)
class Notice:
    id: str
    at: float
    target: str
    """A digest of the URL. The URL holds a secret, so it stays in the config."""
    label: str
    kind: str
    title: str
    body: str
    status: str = Delivery.WAITING
    attempts: int = 0
    next_at: float = 0
    error: str | None = None


class NoticeRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def announcements(self) -> list[Announcement]:
        rows = self._database.rows(
            announcements.select().order_by(announcements.c.at, announcements.c.headline)
        )
        return [Announcement(**row._mapping) for row in rows]

    def post(self, new: Sequence[Notice], made_from: Sequence[Announcement] = ()) -> None:
        """Turns announcements into notices, unless another worker has."""
        with self._database.transaction() as connection:
            used = announcements.delete().where(announcements.c.id.in_([each.id for each in made_from]))
            if connection.execute(used).rowcount != len(made_from):
                connection.rollback()
            elif new:
                connection.execute(notices.insert(), [vars(each) for each in new])
                connection.execute(notices.delete().where(notices.c.at < new[0].at - KEPT))

    def waiting(self) -> list[Notice]:
        return self._rows(notices.select().where(notices.c.status == Delivery.WAITING).order_by(notices.c.at))

    def recent(self, limit: int) -> list[Notice]:
        return self._rows(notices.select().order_by(notices.c.at.desc()).limit(limit))

    def reserve(self, notice: Notice, until: float) -> bool:
        same = (
            notices.c.id == notice.id,
            notices.c.attempts == notice.attempts,
            notices.c.status == notice.status,
        )
        return bool(
            self._database.change(
                notices.update().where(*same).values(attempts=notice.attempts + 1, next_at=until)
            )
        )

    def settle(self, notice: Notice, status: Delivery, next_at: float, error: str | None) -> None:
        """A failure that is reported late never undoes another worker's success."""
        mine = notices.update().where(notices.c.id == notice.id, notices.c.status != Delivery.SENT)
        self._database.change(mine.values(status=status, next_at=next_at, error=error))

    def _rows(self, query: sql.Executable) -> list[Notice]:
        return [Notice(**row._mapping) for row in self._database.rows(query)]
