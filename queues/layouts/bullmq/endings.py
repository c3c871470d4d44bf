"""Completing BullMQ's events from the hashes of their jobs, which may have gone by then."""

from collections import Counter
from typing import Any

from queues.broker.client import Client
from queues.layouts.bullmq.attempts import (
    COMPLETED,
    FAILED,
    LONGEST_NAME,
    RETURNED,
    STALLED,
    AttemptEnd,
    EventPage,
    OpenJob,
    OpenJobs,
)
from queues.layouts.bullmq.job_records import JobRecord, json_or_text, read_records
from queues.layouts.bullmq.keys import key_of, number
from queues.model.queue import Queue
from queues.model.run import Run, RunOutcome

LEAST_AHEAD, MOST_AHEAD = 50, 2000
LARGEST_KEPT = 1000
"""The most bytes of an unfinished job's data that are remembered."""
MOST_NAMES = 300

_OUTCOMES = {
    COMPLETED: RunOutcome.SUCCEEDED,
    FAILED: RunOutcome.FAILED,
    RETURNED: RunOutcome.RETRIED,
    STALLED: RunOutcome.RETRIED,
}
_STALL = "The job stalled: its worker stopped renewing the lock."


class RunReader:
    """Makes runs of one queue's endings."""

    __slots__ = ("_puts_off", "_removes")

    def __init__(self) -> None:
        self._removes = True
        """Whether the last jobs to finish were removed at once. It is assumed until one has finished."""
        self._puts_off: set[bytes | None] = set()
        """The names of the jobs that last went back to wait by their own choice, and not after a failure."""

    def runs(self, client: Client, queue: Queue, page: EventPage, with_data: bool) -> list[Run]:
        data: tuple[str, ...] = ("data",) if with_data else ()
        failures = Counter(each.id for each in page.endings if each.how in (FAILED, RETURNED))
        wanted = {each.id: data for each in page.endings} | dict.fromkeys(page.running, data)
        wanted |= {each.id: (*data, "stacktrace") for each in page.endings if each.how == RETURNED}
        records = read_records(client, queue, wanted, failures)
        if finished := [each.id for each in page.endings if each.how in (COMPLETED, FAILED)]:
            self._removes = any(id not in records for id in finished)
        runs, attempts = [], Counter(each.id for each in page.endings)
        for ending in page.endings:
            record = _own(records.get(ending.id), ending.job)
            attempts[ending.id] -= 1
            failures[ending.id] -= ending.how in (FAILED, RETURNED)
            if record and ending.job.name is None:
                ending.job.name = (record.small["name"] or b"")[:LONGEST_NAME]
            if ending.how != RETURNED or self._has_failed(ending.job, record):
                latest = not attempts[ending.id] and ending.id not in page.running
                runs.append(_run(queue, ending, record, latest, failures[ending.id]))
        for id, job in page.running.items():
            if record := records.get(id):
                _remember(job, record)
                job.worker = record.small["pb"]
        return runs

    def look_ahead(self, client: Client, queue: Queue, jobs: OpenJobs, pace: int, with_data: bool) -> None:
        """Reads the jobs that are next, if they will be removed. Their `added` may be long trimmed."""
        if not self._removes:
            return
        count = min(MOST_AHEAD, LEAST_AHEAD + 3 * pace)
        lines = client.each(
            [
                ("LRANGE", key_of(queue, b"wait"), -count, -1),
                ("ZRANGE", key_of(queue, b"prioritized"), 0, count - 1),
                ("LRANGE", key_of(queue, b"active"), -MOST_AHEAD, -1),
            ]
        )
        ahead = {id: jobs.of(queue.id, id) for line in lines if isinstance(line, list) for id in line}
        unknown = [id for id, job in ahead.items() if not job.looked_up and (with_data or job.name is None)]
        records = read_records(client, queue, dict.fromkeys(unknown, ("data",) if with_data else ()))
        for id, record in records.items():
            _remember(ahead[id], record)

    def _has_failed(self, job: OpenJob, record: JobRecord | None) -> bool:
        """A rate limit, and a job that delays itself, give the same events as a failed attempt."""
        if record is None:
            return job.name not in self._puts_off
        if (made := number(record.small["atm"])) is None:
            # Before BullMQ 5 no field counts the attempts that have ended.
            failed = record.sizes.get("stacktrace", 0) > len("[]")
        else:
            failed = job.retries < made - (record.small["finishedOn"] is not None)
        job.retries += failed
        if failed:
            self._puts_off.discard(job.name)
        elif len(self._puts_off) < MOST_NAMES:
            self._puts_off.add(job.name)
        return failed


def _own(record: JobRecord | None, job: OpenJob) -> JobRecord | None:
    """Returns None for the hash of a later job that has the same id."""
    if record is None or job.replaced:
        return None
    return record if _has_run(record) else None


def _remember(job: OpenJob, record: JobRecord) -> None:
    data = record.large.get("data", b"")
    job.looked_up, job.data = True, data if len(data) <= LARGEST_KEPT else None
    if job.name is None:
        job.name = (record.small["name"] or b"")[:LONGEST_NAME]
        if job.ready_at is None and job.started_at is None and not _has_run(record):
            job.ready_at = record.first_due_at


def _has_run(record: JobRecord) -> bool:
    return any(number(record.small[name]) for name in ("processedOn", "atm", "attemptsMade"))


def _run(
    queue: Queue, ending: AttemptEnd, record: JobRecord | None, latest: bool, later_failures: int
) -> Run:
    job, started_at, ready_at = ending.job, ending.started_at, ending.ready_at
    if ready_at is None and record and ending.how in (COMPLETED, FAILED) and _ran_once(record):
        ready_at = record.first_due_at
    worker = record.small["pb"] if record and latest else job.worker
    job.worker = None
    return Run(
        queue.id,
        (job.name or b"").decode(errors="replace"),
        ending.id.decode(errors="backslashreplace"),
        _OUTCOMES[ending.how],
        ending.at,
        None if started_at is None or ending.how == STALLED else ending.at - started_at,
        None if started_at is None or ready_at is None else started_at - ready_at,
        worker.decode(errors="replace") if worker else None,
        _error(ending, record, later_failures),
        record.value("data") if record else json_or_text(job.data),
        json_or_text(ending.text) if ending.how == COMPLETED else None,
    )


def _ran_once(record: JobRecord) -> bool:
    return number(record.small["atm"] or record.small["attemptsMade"]) == 1


def _error(ending: AttemptEnd, record: JobRecord | None, later_failures: int) -> str | None:
    if ending.how == STALLED:
        return _STALL
    if ending.how == FAILED:
        return ending.text.decode(errors="replace") if ending.text else None
    traces: Any = record.value("stacktrace") if record and ending.how == RETURNED else None
    return (
        str(traces[-1 - later_failures])
        if isinstance(traces, list) and len(traces) > later_failures
        else None
    )
