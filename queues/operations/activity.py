"""The activity: operations and changes in one list, filtered and exported."""

import csv
import io
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, Field

from queues.model.queue import Queue
from queues.model.role import Role
from queues.operations import wording
from queues.store import Store
from queues.store.changes import AuditEntry, Subject
from queues.store.operations import Operation

COLUMNS = (
    "id",
    "actor",
    "server",
    "layout",
    "queue",
    "state",
    "action",
    "summary",
    "status",
    "changed",
    "gone",
    "refused",
)

SETTINGS = {
    "pop": "Set the pop direction to {}",
    "dead_oldest": "Set the oldest end of the dead letters to {}",
    "confirmed_key": "Allow writes to the unseen key {}",
    "body_key": "Read each body from {}",
    "dead_key": "Attach {} as its dead letters",
    "active_key": "Attach {} as its processing key",
    "delayed_key": "Attach {} as its delayed messages",
}
REMOVED_SETTINGS = {
    "pop": "Go back to the observed pop direction",
    "body_key": "Show its elements as they are",
    "dead_key": "Detach its dead letters",
    "active_key": "Detach its processing key",
    "delayed_key": "Detach its delayed messages",
}

_INTERVENTIONS = {Subject.CANCEL: "Cancel", Subject.FREE: "Give up the undo of", Subject.POLICY: "Schedule"}

Entry = Operation | AuditEntry
Text = Annotated[str, Field(max_length=4000, pattern=r"^[^\x00]*$")]


class ActivityFilter(BaseModel):
    actor: Text | None = Field(None, description="Text that the person's name contains.")
    queue: Text | None = Field(None, description="Text that the queue's name contains.")
    action: Text | None = None
    before: float | None = Field(
        None, allow_inf_nan=False, description="The `started_at` or `at` of the last one seen."
    )

    def operations(self, store: Store, limit: int) -> list[Operation]:
        equal = self.model_dump(include={"action"}, exclude_none=True)
        return store.operations.recent(limit, self.before, self._containing(), **equal)

    def changes_to(self, subjects: set[Subject], store: Store, limit: int) -> list[AuditEntry]:
        wanted = [each for each in subjects if self.action in (None, each)]
        return store.changes.recent(limit, self.before, self._containing(), wanted) if wanted else []

    def entries(self, store: Store, subjects: set[Subject], limit: int) -> list[Entry]:
        """Newest first."""
        both: list[Entry] = [*self.operations(store, limit), *self.changes_to(subjects, store, limit)]
        return sorted(both, key=time_of, reverse=True)[:limit]

    def _containing(self) -> dict[str, str]:
        return self.model_dump(include={"actor", "queue"}, exclude_none=True)


def subjects_for(role: Role) -> set[Subject]:
    """Only those who may see the People page see what changed on it."""
    return set(Subject) if role.covers(Role.ADMIN) else set(Subject) - {Subject.USER, Subject.TOKEN}


def time_of(entry: Entry) -> float:
    return entry.at if isinstance(entry, AuditEntry) else entry.started_at


def record_settings(store: Store, queue: Queue, actor: str, **settings: str | None) -> None:
    """Notes those of the QueueSettings that a person gives, and not those that qdeck observes."""
    for name, value in settings.items():
        if name in SETTINGS:
            summary = REMOVED_SETTINGS[name] if value is None else SETTINGS[name].format(value)
            store.changes.add(
                AuditEntry(actor, Subject.SETTING, summary, queue.server, queue.layout, queue.name)
            )


def record_intervention(store: Store, operation: Operation, actor: str, subject: Subject) -> None:
    """What is done to an operation at another time than its start, and perhaps by another person."""
    summary = f"{_INTERVENTIONS[subject]} “{operation.summary}”"
    store.changes.add(
        AuditEntry(actor, subject, summary, operation.server, operation.layout, operation.queue)
    )


def as_csv(store: Store, filter: ActivityFilter, subjects: set[Subject]) -> Iterator[bytes]:
    yield _rows([("started_at", *COLUMNS, "outcome")])
    while page := filter.entries(store, subjects, 200):
        yield _rows([_cells(each) for each in page])
        filter = filter.model_copy(update={"before": time_of(page[-1])})


def _cells(entry: Entry) -> tuple[object, ...]:
    return (
        datetime.fromtimestamp(time_of(entry), UTC).isoformat(timespec="seconds"),
        *(getattr(entry, name, None) for name in COLUMNS),
        wording.outcome(entry) if isinstance(entry, Operation) and not entry.running else "",
    )


def _rows(rows: list[tuple[object, ...]]) -> bytes:
    """A spreadsheet would run a cell that begins like a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if str(cell).lstrip().startswith(("=", "+", "-", "@")) else cell for cell in row]
        for row in rows
    )
    return text.getvalue().encode()
