"""New jobs of Bull and BullMQ."""

import json
import secrets

from queues.broker.client import Client
from queues.errors import Conflict
from queues.layouts.bullmq.keys import key_of, wake
from queues.layouts.bullmq.meta import VERSIONS, read_meta, unrecognised
from queues.layouts.new_jobs import AddsJobs, NewJob
from queues.layouts.shared.documents import fields_of, parsed
from queues.layouts.shared.refusals import MISSING
from queues.model.change import Change, Command, Guard
from queues.model.message import Entry
from queues.model.queue import Bin, Queue

_REPEATABLE = {"attempts", "backoff", "kl", "removeOnComplete", "removeOnFail", "stackTraceLimit", "timeout"}
"""The other options tie a job to a time, a priority, a schedule, a flow or another job."""


class AddsBullJobs(AddsJobs):
    empty_data = "{}"
    new_job_note = "The application's defaultJobOptions do not apply, and it has no delay, priority or flow."

    def new_job_id(self) -> str:
        """It is no number, so that it never meets one from the queue's counter."""
        return f"qdeck-{secrets.token_hex(8)}"

    def copy_of(self, client: Client, queue: Queue, bin: Bin, entry: Entry) -> NewJob:
        name, data, options = client.call("HMGET", key_of(queue, entry.value), "name", "data", "opts")
        if name is None or data is None:
            raise Conflict(f"That job cannot be run again: {MISSING}.")
        return NewJob(name.decode(errors="replace"), data, fields_of(parsed(options or b"")))


def stored_job(client: Client, queue: Queue, job: NewJob, attempts: int) -> Change:
    """Writes a job's hash. `attempts` is the framework's default. Its counter counts every new job."""
    key, now = key_of(queue, job.id.encode()), int(client.clock.now() * 1000)
    kept = {name: value for name, value in job.options.items() if name in _REPEATABLE}
    options = json.dumps({"attempts": attempts, **kept, "jobId": job.id}, separators=(",", ":"))
    fields = (
        "name",
        job.name,
        "data",
        job.data,
        "opts",
        options,
        "timestamp",
        now,
        "delay",
        0,
        "priority",
        0,
    )
    unused = Guard(("EXISTS", key), 0, "a job with its id exists already")
    return Change((("INCR", key_of(queue, b"id")), ("HSET", key, *fields)), (unused,))


def add_to_bullmq(client: Client, queue: Queue, job: NewJob, front: bool) -> Change:
    meta, stored = read_meta(client, queue), stored_job(client, queue, job, attempts=0)
    if meta.version not in VERSIONS:
        return Change(refusal=unrecognised(meta.version))
    writes: list[Command] = [
        (*meta.event, "added", "jobId", job.id, "name", job.name),
        ("RPUSH" if front else "LPUSH", meta.line, job.id),
        (*meta.event, "waiting", "jobId", job.id),
    ]
    waking = () if meta.paused else (wake(queue),)
    return Change((*stored.writes, *writes, *waking), stored.guards + meta.guards)
