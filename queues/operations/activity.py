"""Filtering the record of operations, and exporting it."""

import csv
import io
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, Field

from queues.operations import wording
from queues.store.operations import Operation, OperationRecords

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

Text = Annotated[str, Field(max_length=4000, pattern=r"^[^\x00]*$")]


class ActivityFilter(BaseModel):
    actor: Text | None = Field(None, description="Text that the person's name contains.")
    queue: Text | None = Field(None, description="Text that the queue's name contains.")
    action: Text | None = None
    before: float | None = Field(
        None, allow_inf_nan=False, description="The `started_at` of the last operation seen."
    )

    def find(self, records: OperationRecords, limit: int) -> list[Operation]:
        containing = self.model_dump(include={"actor", "queue"}, exclude_none=True)
        return records.recent(
            limit, self.before, containing, **self.model_dump(include={"action"}, exclude_none=True)
        )


def as_csv(records: OperationRecords, filter: ActivityFilter) -> Iterator[bytes]:
    yield _rows([("started_at", *COLUMNS, "outcome")])
    while page := filter.find(records, 200):
        yield _rows(
            [
                (
                    datetime.fromtimestamp(each.started_at, UTC).isoformat(timespec="seconds"),
                    *(getattr(each, name) for name in COLUMNS),
                    "" if each.running else wording.outcome(each),
                )
                for each in page
            ]
        )
        filter = filter.model_copy(update={"before": page[-1].started_at})


def _rows(rows: list[tuple[object, ...]]) -> bytes:
    """A spreadsheet would run a cell that begins like a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if str(cell).lstrip().startswith(("=", "+", "-", "@")) else cell for cell in row]
        for row in rows
    )
    return text.getvalue().encode()
