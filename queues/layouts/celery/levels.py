"""What Celery's workers are seen to tell of their runs, and that in words."""

from dataclasses import dataclass, field
from enum import StrEnum

from queues.layouts.capabilities import ENABLE_EVENTS
from queues.model.run import RunCoverage

RECENT = 300
"""A kind of evidence is present if it came within so many seconds before the latest run."""

_UNHEARD = (
    "No Celery worker has been heard yet. One that runs with --without-heartbeat sends no sign of life."
)
_COUNTS = "Only the workers' heartbeats are heard, which count runs."
_OUTCOMES = "Results give the outcomes of the tasks that store one."
_SOME_WITHOUT = "Some runs come with no task event, and have no times."
_TURN_ON = "Task events add each run's name, wait and run time."
_WORKER_WAIT = (
    "A wait is the time inside the worker, and leaves out the time in the queue. "
    "With task_send_sent_event in the application, it covers both."
)
_NO_QUEUE = (
    "Celery's events do not name the queue, so its runs are counted for the whole server, on the Jobs page. "
    "result_extended or task_send_sent_event in the application names it."
)
_SOME_WITHOUT_QUEUE = "Runs whose queue is unknown are counted for the whole server."
_ASKING = "So does a worker that serves only this queue, once qdeck may ask it."


class RunSign(StrEnum):
    HEARTBEAT = "heartbeat"
    """A run that only a heartbeat told."""
    RESULT = "result"
    NAMED_RESULT = "named result"
    EVENT = "event"
    SENT = "sent"
    NOT_SENT = "not sent"
    """A run that no `task-sent` event had announced."""
    NO_QUEUE = "no queue"


_WITHOUT_EVENTS = {RunSign.HEARTBEAT, RunSign.RESULT, RunSign.NAMED_RESULT}


@dataclass
class Levels:
    """It is stored, so that a restart in a quiet hour does not forget what workers send."""

    heard: bool = False
    last: dict[str, float] = field(default_factory=dict)
    """When each RunSign was last seen."""

    def note(self, sign: RunSign, at: float) -> None:
        self.heard, self.last[sign] = True, at

    @property
    def present(self) -> set[str]:
        latest = max(self.last.values(), default=0)
        return {sign for sign, at in self.last.items() if at >= latest - RECENT}

    def coverage(self, *, placed: bool, kept_on: bool, may_ask: bool, warning: str | None) -> RunCoverage:
        """`placed` says whether runs can be told to be the queue's."""
        present = self.present
        can_ask = may_ask and not kept_on
        if not (self.heard and placed):
            notes = [_NO_QUEUE, _ASKING if can_ask else None] if self.heard else [_UNHEARD]
            note = " ".join(filter(None, [*notes, warning]))
            return RunCoverage(counts=False, note=note, remedy=ENABLE_EVENTS if can_ask else None)
        events = RunSign.EVENT in present or kept_on
        outcomes = events or bool(present & {RunSign.RESULT, RunSign.NAMED_RESULT})
        sent = RunSign.SENT in present and RunSign.NOT_SENT not in present
        lacks_events = not events or bool(present & _WITHOUT_EVENTS)
        if events:
            notes = [_SOME_WITHOUT if lacks_events else None, None if sent else _WORKER_WAIT]
        else:
            notes = [_OUTCOMES if outcomes else _COUNTS, _TURN_ON]
        lacks_queues = RunSign.NO_QUEUE in present
        return RunCoverage(
            outcomes=outcomes,
            types=events or RunSign.NAMED_RESULT in present,
            times=events,
            arrivals=sent,
            single_runs=outcomes,
            note=" ".join(filter(None, [*notes, _SOME_WITHOUT_QUEUE if lacks_queues else None, warning]))
            or None,
            remedy=ENABLE_EVENTS if can_ask and (lacks_events or lacks_queues) else None,
        )
