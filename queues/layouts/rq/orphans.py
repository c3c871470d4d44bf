"""Jobs whose process may have outlived its worker.

RQ runs a job in a child process, which sends no heartbeats. If the worker alone is killed, the child goes on
until the job ends or its timeout strikes. Its only trace is the connection that it opened at the job's start.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

from queues.broker.client import Client
from queues.errors import Refused
from queues.layouts.rq.keys import key_of
from queues.layouts.shared.documents import fields_of, parsed
from queues.layouts.shared.doubts import may_be_running
from queues.messages.fields import moment
from queues.model.keys import key_text
from queues.model.queue import Queue

CLOCK_SLACK = 2
"""Seconds. Redis gives a connection's age in whole ones, and a job's start is by its worker's clock."""
_ABANDONED = "due to AbandonedJobError"


def may_outlive(client: Client, queue: Queue, ids: Sequence[bytes]) -> list[bool]:
    """Returns, for each active job, whether its process may be running although its worker has gone."""
    jobs = client.all([("HMGET", key_of(queue, b"job", id), "started_at", "timeout") for id in ids])
    openings, now = _openings(client) if ids else [], client.clock.now()

    def may_run(started: float | None, timeout: int | None) -> bool:
        if started is None or (timeout and now > started + timeout + CLOCK_SLACK):
            return False
        return openings is None or any(abs(opened - started) <= CLOCK_SLACK for opened in openings)

    return [may_run(moment(key_text(start or b""), assume_utc=True), seconds(limit)) for start, limit in jobs]


def doubt_abandoned(body: bytes, now: float) -> str | None:
    """RQ fails a job whose heartbeats have stopped, so such a failed job may still be running."""
    job = fields_of(parsed(body))
    if _ABANDONED not in job.get("error", ""):
        return None
    started = moment(job.get("started_at") or job.get("enqueued_at"), assume_utc=True)
    return may_be_running(started, job.get("timeout"), now)


def seconds(timeout: bytes | None) -> int | None:
    """Reads a job's time limit. RQ writes -1 for none."""
    return int(timeout) if timeout and timeout.isdigit() else None


def _openings(client: Client) -> list[float] | None:
    """Returns when each connection was opened, or None where the server does not list them."""
    with suppress(Refused):
        listings, now = client.everywhere("CLIENT", "LIST"), client.clock.now()
        return [now - int(age) for listing in listings for age in re.findall(rb" age=(\d+)", listing)]
    return None
