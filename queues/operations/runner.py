"""Driving one operation to its end: batch after batch, through lost replies, until told to stop."""

import logging
import threading
import time
from dataclasses import dataclass, replace

from queues import codec
from queues.broker.batches import Progress
from queues.errors import Problem, StoreFailed, Unreachable
from queues.operations import wording
from queues.operations.steps.base import Steps
from queues.store.operations import Status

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


class Runner:
    def __init__(self, steps: Steps, stopping: threading.Event) -> None:
        self._steps, self._stopping = steps, stopping
        self._operation, self._saved_plan = steps.execution.operation, steps.plan
        self._progress = codec.load(Progress, self._operation.progress)
        self._ending: Ending | None = None
        self._unsure = True
        self._trouble: str | None = None
        self._reported_at = self._answered_at = time.monotonic()

    def drive(self) -> Ending | None:
        """None if the operation is not over, and is now another worker's to finish."""
        try:
            while not self._stopping.is_set():
                if ending := self._try_step():
                    return ending
                if not self._report():
                    break
        except StoreFailed:
            # It could be neither watched nor cancelled, so it waits to be taken up again.
            pass
        return None

    def _try_step(self) -> Ending | None:
        try:
            ending = self._step()
            self._trouble, self._answered_at = None, time.monotonic()
            return ending
        except StoreFailed:
            raise
        except Unreachable as error:
            self._unsure, self._trouble = True, f"{error} Trying again."
            waited, cancelling = time.monotonic() - self._answered_at, self._operation.cancelling
            if (cancelling or waited > PATIENCE) and not self._steps.must_finish:
                status = Status.CANCELLED if cancelling else Status.FAILED
                return Ending(status, self._progress, f"{error} One more batch may have run.", certain=False)
            self._stopping.wait(min(1, 0.02 + waited))
        except Problem as problem:
            self._fail(Ending(Status.FAILED, self._progress, str(problem)))
        except Exception:
            log.exception("operation %s failed", self._operation.id)
            self._fail(
                Ending(Status.FAILED, self._progress, "An internal error stopped it; see the log.", False)
            )
        return None

    def _fail(self, ending: Ending) -> None:
        if self._ending:
            self._trouble = f"{ending.note} Trying again."
            self._stopping.wait(1)
        self._ending, self._unsure = self._ending or ending, True

    def _step(self) -> Ending | None:
        steps, progress = self._steps, self._progress
        if self._unsure and not (self._ending and not steps.must_finish):
            self._progress, self._unsure = steps.batches.catch_up(progress), False
        elif self._ending:
            if not (wound := steps.wind_up(progress)):
                return replace(self._ending, progress=progress)
            self._progress = wound
        elif progress.finished:
            notes = [f"Reason: {progress.reason}."] * bool(progress.reason) + list(steps.plan.caveats)
            self._ending = Ending(Status.DONE, progress, " ".join(notes) or None)
        elif self._operation.cancelling:
            self._ending = Ending(Status.CANCELLED, progress)
        else:
            self._progress = steps.next(progress)
        return None

    def _report(self) -> bool:
        """Whether the operation is still this worker's."""
        steps, plan = self._steps, self._steps.plan
        values = {}
        if plan is not self._saved_plan:
            total = None if plan.tally else plan.total
            values = {"plan": codec.dump(plan), "total": total, "summary": wording.summary(plan)}
        elif time.monotonic() - self._reported_at < REPORT_EVERY:
            return True
        current = steps.execution.store.operations.report(
            self._operation.id,
            self._operation.owner or "",
            note=self._trouble or steps.note,
            **values,
            **tally(self._progress),
        )
        self._operation, self._saved_plan, self._reported_at = (
            current or self._operation,
            plan,
            time.monotonic(),
        )
        return current is not None
