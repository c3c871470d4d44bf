"""Running one operation to its end: batch after batch, through lost replies, until told to stop."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from queues import codec
from queues.broker.progress import Diverged, OutOfStep, Progress
from queues.errors import Busy, Problem, StoreFailed, Unreachable
from queues.loops import log
from queues.operations.actions.registry import KINDS
from queues.operations.steps.base import Steps
from queues.operations.steps.first_look import look_first
from queues.store.operations import Status

REPORT_EVERY = 0.1
PATIENCE = 600
"""Seconds that an operation waits for an unreachable Redis."""
UNSURE = " One more batch may have run."
LOST_PLACE = (
    "The list changed so that qdeck could not tell all the counted messages from later ones. "
    "It left those in doubt, so some counted as gone may still be there; ask again to take them."
)
WENT_BACK = "Redis has since gone back in time, and holds only what the counts say."


@dataclass(frozen=True)
class Ending:
    status: Status
    progress: Progress
    note: str | None = None
    settled: bool = True
    """False if Redis has yet to be read and tidied, so that the counts are the last known."""


def counts(progress: Progress) -> dict[str, object]:
    values = {"changed": progress.changed, "gone": progress.gone, "refused": progress.refused}
    return values | {"progress": codec.dump(progress)}


class Runner:
    """Runs one operation. One that has ended may be run again to tidy Redis, and then takes nothing more."""

    def __init__(self, steps: Steps, stopping: threading.Event) -> None:
        self._steps, self._receipt, self._stopping = steps, steps.batches.receipt, stopping
        self._operation = operation = steps.execution.operation
        self._progress = codec.load(Progress, operation.progress)
        self._status, self._note = Status(operation.status), None
        if not operation.running:
            self._note = operation.note and operation.note.removesuffix(UNSURE)
        self._caught_up = self._has_looked = False
        self._in_doubt = not operation.running
        """Whether a batch may have run, or may yet, of which nothing has been heard."""
        self._trouble: str | None = None
        self._reported_at = self._answered_at = time.monotonic()
        self._reported_batch = self._progress.batch

    def run(self) -> Ending | None:
        """None if the operation is not over, and is now another worker's to finish."""
        # With the store down it could be neither watched nor cancelled, so it waits to be taken up again.
        with suppress(StoreFailed):
            while not self._stopping.is_set():
                if ending := self._try_step():
                    return ending
                if not self._report():
                    break
        return None

    def _try_step(self) -> Ending | None:
        try:
            ending = self._step()
        except StoreFailed:
            raise
        except Diverged:
            self._caught_up = False
        except OutOfStep as error:
            self._progress, self._caught_up, self._in_doubt = error.progress, False, True
            self._status, self._note = Status.FAILED, " ".join(filter(None, [self._failure, str(error)]))
        except Unreachable as error:
            self._in_doubt = True
            return self._wait(f"{error} Trying again.", f"{error}{UNSURE}")
        except Busy as error:
            return self._wait(str(error), str(error))
        except Problem as problem:
            return self._fail(str(problem))
        except Exception:
            log.exception("operation %s failed", self._operation.id)
            self._in_doubt = True
            return self._fail("An internal error stopped it; see the log.")
        else:
            self._trouble, self._answered_at = None, time.monotonic()
            return ending
        return None

    @property
    def _failure(self) -> str | None:
        return self._note if self._status is Status.FAILED else None

    @property
    def _must_finish(self) -> bool:
        """Whether messages may be between two slots, or a list out of its order."""
        cross_slot = self._receipt.cross_slot
        return bool(self._progress.turn or (cross_slot and cross_slot.in_transit))

    def _step(self) -> Ending | None:
        steps, progress = self._steps, self._progress
        if not self._caught_up:
            self._catch_up()
        elif self._status is Status.RUNNING:
            if progress.finished:
                self._status = Status.DONE
            elif self._operation.cancelling or progress.closed:
                self._status = Status.CANCELLED
            elif not self._has_looked:
                look_first(steps.execution, progress)
                self._has_looked = True
            else:
                self._progress = steps.next(progress)
        elif wound := steps.wind_up(progress):
            self._progress = wound
        elif not progress.batch and not self._in_doubt:
            return self._ending()
        elif not progress.closed:
            self._progress = steps.finish(progress)
        else:
            self._receipt.confirm(progress)
            if cross_slot := self._receipt.cross_slot:
                cross_slot.release(progress)
            return self._ending()
        return None

    def _catch_up(self) -> None:
        before, self._progress = self._progress, self._receipt.catch_up(self._progress)
        self._caught_up = True
        if not self._progress.same_batch(before):
            self._steps.reset()
        if self._operation.running:
            if self._status is Status.DONE and not self._progress.finished:
                self._status = Status.RUNNING
        elif self._progress.changed < before.changed:
            self._status, self._note = Status.FAILED, WENT_BACK
        elif self._status is Status.DONE:
            self._progress = replace(self._progress, finished=True, gone=before.gone)

    def _wait(self, trouble: str, last_words: str) -> Ending | None:
        waited, cancelling = time.monotonic() - self._answered_at, self._operation.cancelling
        self._caught_up, self._trouble = False, trouble
        if not self._operation.running and not self._must_finish:
            return Ending(self._status, self._progress, self._operation.note, settled=False)
        if waited > PATIENCE or (cancelling and not self._must_finish):
            status = Status.CANCELLED if cancelling else Status.FAILED
            return Ending(status, self._progress, last_words, settled=False)
        self._stopping.wait(min(1, 0.02 + waited / 4))
        return None

    def _fail(self, text: str) -> Ending | None:
        if self._status is Status.RUNNING:
            self._status, self._note = Status.FAILED, text
            # The batch that failed may have been the second half of one that crosses slots.
            self._caught_up = not self._must_finish and self._caught_up
            return None
        if self._must_finish:
            return self._wait(f"{text} Trying again.", text)
        wrote = self._progress.batch or self._in_doubt
        return Ending(Status.FAILED, self._progress, self._failure or text, settled=not wrote)

    def _ending(self) -> Ending:
        progress, notes = self._progress, [self._note]
        if self._status is Status.DONE and self._operation.running:
            notes.append(progress.reason and f"Reason: {progress.reason}.")
            if self._steps.outcome:
                notes.append(self._steps.outcome)
            elif progress.changed:
                notes += KINDS[self._operation.action].lasting_caveats(self._steps.plan)
            if progress.at_minimum:
                left = self._steps.plan.selection(self._steps.execution.catalog).length()
                notes.append(f"It stopped at {left:,}, since others removed messages too.")
            elif progress.lost_place and progress.gone:
                notes.append(LOST_PLACE)
        if self._operation.running:
            if progress.disturbed:
                notes.append(
                    "Others changed the list while it was being rotated, so they met it out of order."
                )
            cross_slot = self._receipt.cross_slot
            notes.append(self._receipt.replicas.caveat or (cross_slot and cross_slot.replicas.caveat) or None)
        progress = replace(progress, run_id=self._receipt.replicas.node.run_id)
        return Ending(self._status, progress, " ".join(filter(None, notes)) or None)

    def _report(self) -> bool:
        """Whether the operation is still this worker's. Its first batch is always reported at once."""
        first = self._progress.batch and not self._reported_batch
        if not self._operation.running or (not first and time.monotonic() - self._reported_at < REPORT_EVERY):
            return True
        operation, note = self._operation, self._trouble or self._steps.note
        records = self._steps.execution.store.operations
        current = records.report(operation.id, operation.owner or "", note=note, **counts(self._progress))
        self._operation, self._reported_at = current or operation, time.monotonic()
        self._reported_batch = self._progress.batch
        return current is not None
