"""Driving one operation to its end: batch after batch, through lost replies, until told to stop."""

import logging
import threading
import time
from dataclasses import dataclass

from queues import codec
from queues.broker.batches import Progress
from queues.errors import Problem, StoreFailed, Unreachable
from queues.operations.steps import Steps
from queues.operations.undoing import UndoSteps
from queues.store.operations import Operation, OperationRecords, Status

REPORT_EVERY = 0.1
PATIENCE = 600
"""Seconds that an operation waits for an unreachable Redis."""

log = logging.getLogger("qdeck")


@dataclass(frozen=True)
class Ending:
    status: Status
    progress: Progress
    note: str | None = None
    certain: bool = True
    """False if Redis may have run a batch whose reply never came."""


def tally(progress: Progress) -> dict[str, object]:
    counts = {"changed": progress.changed, "gone": progress.gone, "refused": progress.refused}
    return counts | {"progress": codec.dump(progress)}


def drive(
    operation: Operation, steps: Steps | UndoSteps, records: OperationRecords, stopping: threading.Event
) -> Ending | None:
    """None if the operation is not over, and is now another worker's to finish."""
    assert operation.owner
    owner, progress = operation.owner, codec.load(Progress, operation.progress)
    trouble: str | None = None
    unsure, reported_at, answered_at = True, time.monotonic(), time.monotonic()
    while not stopping.is_set():
        try:
            if unsure:
                progress, unsure = steps.batches.catch_up(progress), False
            if progress.finished:
                return Ending(Status.DONE, progress, progress.reason and f"Reason: {progress.reason}.")
            if operation.cancelling:
                return Ending(Status.CANCELLED, progress)
            progress, trouble, answered_at = steps.next(progress), None, time.monotonic()
        except Unreachable as error:
            unsure, trouble = True, f"{error} Trying again."
            if operation.cancelling or time.monotonic() - answered_at > PATIENCE:
                status = Status.CANCELLED if operation.cancelling else Status.FAILED
                return Ending(status, progress, f"{error} One more batch may have run.", certain=False)
            stopping.wait(min(1, 0.02 + time.monotonic() - answered_at))
        except Problem as problem:
            return Ending(Status.FAILED, progress, str(problem))
        except Exception:
            log.exception("operation %s failed", operation.id)
            return Ending(
                Status.FAILED, progress, "An internal error stopped it; see the log.", certain=False
            )
        if time.monotonic() - reported_at >= REPORT_EVERY:
            try:
                current = records.report(operation.id, owner, note=trouble, **tally(progress))
            except StoreFailed:
                # It could be neither watched nor cancelled, so it waits to be taken up again.
                return None
            if current is None:
                return None
            operation, reported_at = current, time.monotonic()
    return None
