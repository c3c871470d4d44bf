"""Following BullMQ's jobs through their events. Only `added` names a job, and no event says "retried"."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import NamedTuple

from queues.layouts.bullmq.keys import number

MOST_OPEN = 50_000
"""So many unfinished jobs of a server are remembered. The others are looked up when they are needed."""
LONGEST_NAME = 400
RETURNED, STALLED, COMPLETED, FAILED = b"returned", b"stalled", b"completed", b"failed"
_IN_LINE = (b"wait", b"paused", b"prioritized")


@dataclass(slots=True)
class OpenJob:
    """What is known of a job that has not finished."""

    name: bytes | None = None
    ready_at: float | None = None
    started_at: float | None = None
    retries: int = 0
    """How many of its attempts have been counted as retried."""
    looked_up: bool = False
    data: bytes | None = None
    worker: bytes | None = None
    """This and `data` were read while it waited or ran, in case its hash goes when it finishes."""
    replaced: bool = False
    """It has finished, and a later job has its id."""


class AttemptEnd(NamedTuple):
    """A job has left its worker."""

    id: bytes
    job: OpenJob
    how: bytes
    """COMPLETED, FAILED, STALLED, or RETURNED to wait again: after a failure, or by its own choice."""
    at: float
    ready_at: float | None
    started_at: float | None
    text: bytes | None = None
    """The result or the error."""


class OpenJobs:
    """One server's unfinished jobs. Those that were heard of longest ago are forgotten first."""

    def __init__(self) -> None:
        self._jobs: OrderedDict[tuple[str, bytes], OpenJob] = OrderedDict()

    def of(self, queue_id: str, id: bytes) -> OpenJob:
        key = (queue_id, id)
        if (job := self._jobs.get(key)) is not None:
            self._jobs.move_to_end(key)
            return job
        if len(self._jobs) >= MOST_OPEN:
            self._jobs.popitem(last=False)
        job = self._jobs[key] = OpenJob()
        return job

    def drop(self, queue_id: str, id: bytes) -> None:
        self._jobs.pop((queue_id, id), None)


class EventPage:
    """What some successive events of one queue say."""

    def __init__(self, jobs: OpenJobs, queue_id: str) -> None:
        self._jobs, self._queue_id = jobs, queue_id
        self.endings: list[AttemptEnd] = []
        self.added: list[tuple[bytes, float]] = []
        """The name and the time of each new job."""
        self.running: dict[bytes, OpenJob] = {}
        """The jobs that have started, and not ended."""
        self._last_ending: dict[bytes, int] = {}

    def add(self, at: float, fields: dict[bytes, bytes]) -> None:
        event, id = fields.get(b"event"), fields.get(b"jobId")
        if id is None:
            return
        if event == b"added":
            self._add_job(id, fields.get(b"name", b"")[:LONGEST_NAME], at)
        elif event == b"active":
            job = self.running[id] = self._jobs.of(self._queue_id, id)
            job.started_at = at
        elif event in (COMPLETED, FAILED):
            self._end(id, event, at, fields.get(b"returnvalue" if event == COMPLETED else b"failedReason"))
            self._jobs.drop(self._queue_id, id)
        elif event in (b"waiting", b"delayed", b"waiting-children"):
            self._wait(id, event, at, fields)
        elif event == STALLED:
            self._stall(id, at)
        elif event == b"removed":
            self._jobs.drop(self._queue_id, id)

    def _add_job(self, id: bytes, name: bytes, at: float) -> None:
        if id in self._last_ending:
            self.endings[self._last_ending[id]].job.replaced = True
        self._jobs.drop(self._queue_id, id)
        self._jobs.of(self._queue_id, id).name = name
        self.added.append((name, at))

    def _wait(self, id: bytes, event: bytes, at: float, fields: dict[bytes, bytes]) -> None:
        job, before = self._jobs.of(self._queue_id, id), fields.get(b"prev")
        if event == b"waiting-children":
            job.ready_at = job.started_at = None
            return
        if job.started_at is not None or before == b"active":
            self._end(id, RETURNED, at)
        if event == b"delayed":
            due = number(fields.get(b"delay"))
            job.ready_at = None if due is None else max(due / 1000, at)
        elif before == b"delayed":
            # A due job is moved only when a worker asks for one, so it has waited since it fell due.
            job.ready_at = job.ready_at and min(job.ready_at, at)
        elif before not in _IN_LINE:
            job.ready_at = at

    def _stall(self, id: bytes, at: float) -> None:
        """Most versions first say that the job waits again, and then that it has stalled."""
        place = self._last_ending.get(id)
        if place is not None and self.endings[place].how == RETURNED and id not in self.running:
            self.endings[place] = self.endings[place]._replace(how=STALLED)
        else:
            self._end(id, STALLED, at).ready_at = at

    def _end(self, id: bytes, how: bytes, at: float, text: bytes | None = None) -> OpenJob:
        job = self._jobs.of(self._queue_id, id)
        self._last_ending[id] = len(self.endings)
        self.endings.append(AttemptEnd(id, job, how, at, job.ready_at, job.started_at, text))
        self.running.pop(id, None)
        job.ready_at = job.started_at = None
        return job
