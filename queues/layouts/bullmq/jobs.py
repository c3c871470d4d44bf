"""Checks on a job that Bull and BullMQ have in common."""

from collections.abc import Mapping

from queues.broker.client import Client
from queues.layouts.bullmq.keys import key_of
from queues.layouts.shared.documents import fields_of, parsed
from queues.layouts.shared.doubts import may_be_running
from queues.layouts.shared.refusals import CHANGED
from queues.model.change import Guard
from queues.model.queue import Queue
from queues.model.times import unix_time

LIFO = b'"lifo":true'
"""In the options of a job that is retried at the front."""

LOCKED = "a worker holds its lock"

JUST_TAKEN = "a worker has only just taken it, and has yet to lock it"

SCHEDULED = "it is the next run of a job scheduler; change the scheduler instead"

_STALLED = "job stalled more than allowable limit"


def still_abandoned(key: bytes, started: bytes | None) -> Guard:
    """Guards against a job just taken: Bull and BullMQ 4 lock it and note its start a step later."""
    return Guard(("HGET", key, "processedOn"), started or b"", CHANGED if started else JUST_TAKEN)


def unique_keys(client: Client, queue: Queue, names: Mapping[bytes, bytes | None]) -> dict[bytes, bytes]:
    """Returns each job's deduplication key. Left behind, it would keep new jobs of that name out."""
    keys = {id: key_of(queue, b"de:" + name) for id, name in names.items() if name}
    holders = client.all([("GET", key) for key in keys.values()])
    return {id: key for (id, key), holder in zip(keys.items(), holders, strict=True) if holder == id}


def doubt_stalled(body: bytes, now: float) -> str | None:
    """A failed job that stalled may still run, with its worker only too busy to renew the lock."""
    job = fields_of(parsed(body))
    if job.get("error") != _STALLED:
        return None
    return may_be_running(unix_time(job.get("failed_at") or 0), None, now)
