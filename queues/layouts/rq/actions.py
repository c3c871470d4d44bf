"""The writes of RQ's own requeue and delete: for each job, and as a template for ordinary ones."""

import zlib
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from queues.layouts.base import Intent
from queues.layouts.rq.keys import job_id, key_of
from queues.layouts.rq.orphans import may_outlive
from queues.layouts.rq.workers import are_alive, holds_of
from queues.layouts.shared.enqueue import push
from queues.layouts.shared.refusals import CHANGED, MISSING
from queues.model.change import Change, Command, Guard
from queues.model.keys import key_bytes
from queues.model.message import Entry
from queues.model.queue import Queue, State
from queues.model.template import Field, Template, WithId

SCHEDULER_MARGIN = 5
"""Seconds. RQ's scheduler reads the due ids, and enqueues them later without looking again."""

ALIVE = "its worker is alive"

MAY_BE_ALIVE = "its worker cannot be shown to have gone until its last heartbeat has run out"

MAY_OUTLIVE = "its worker has gone, but the job's own process may run on until its timeout"

ELSEWHERE = "the job is in another state or queue by now, and only its id was left here"

RATE_LIMITED = "it has a rate limit, whose slots only RQ can give out"

BEING_SCHEDULED = "it is due, and RQ's scheduler may be enqueueing it"

_STATUSES = {
    State.WAITING: (b"queued",),
    State.ACTIVE: (b"started",),
    State.DELAYED: (b"scheduled",),
    State.DEAD: (b"failed", b"stopped"),
    State.DONE: (b"finished",),
}

_OF_ANOTHER_QUEUE = b"of another queue"
"""In place of a status: an id that is enqueued again elsewhere takes the job's hash with it."""

_NO_ERROR = zlib.compress(b"")


def recover(intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    """Requeues only the jobs of a worker that has gone, and removes the record of each execution."""
    client, queue = intent.client, intent.queue
    names = [hold.worker or "" for hold in holds_of(client, queue, [entry.value for entry in entries])]
    jobs = [entry._replace(value=job_id(queue, intent.source, entry.value)) for entry in entries]
    alive_now = are_alive(client, queue.prefix, names)
    outliving, changes = may_outlive(client, queue, [job.value for job in jobs]), []
    for entry, job, name, alive, outlives, change in zip(
        entries, jobs, names, alive_now, outliving, enqueue(intent, jobs), strict=True
    ):
        id, execution = job.value, entry.value[len(job.value) + 1 :]
        same = Guard(("HGET", key_of(queue, b"job", id), "worker_name"), key_bytes(name), CHANGED)
        forget: tuple[Command, ...] = (
            ("ZREM", key_of(queue, b"executions", id), execution),
            ("UNLINK", key_of(queue, b"execution", entry.value)),
            ("SREM", key_of(queue, b"worker", key_bytes(name), b"executions"), entry.value),
        )
        if alive is not False or not name:
            change = Change(refusal=ALIVE if alive else MAY_BE_ALIVE)
        elif outlives:
            change = Change(refusal=MAY_OUTLIVE)
        elif not change.refusal:
            change = Change((*change.writes, *(forget if execution else ())), (*change.guards, same))
        changes.append(change)
    return changes


def enqueue(intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    queue, state, home = intent.queue, intent.state, intent.queue.bins[State.WAITING][0]
    fields, changes = _queued_fields(intent), []
    for entry, (key, guards, status, limited, ttl) in zip(
        entries, _inspect(intent, entries, "ttl"), strict=True
    ):
        writes: tuple[Command, ...] = (push(home, entry.value, front=intent.front),)
        if status not in _STATUSES[state]:
            changes.append(Change(refusal=ELSEWHERE if status else MISSING))
        elif state is State.WAITING:
            changes.append(Change(writes, guards))
        elif limited:
            changes.append(Change(refusal=RATE_LIMITED))
        else:
            if ttl and ttl.isdigit() and int(ttl):
                writes += tuple(("EXPIRE", each, ttl) for each in _expiring_keys(queue, entry.value))
            changes.append(Change((("HSET", key, *fields), *writes), guards))
    return changes


def delete(intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    queue, changes = intent.queue, []
    for entry, (_, guards, status, limited, group) in zip(
        entries, _inspect(intent, entries, "group_id"), strict=True
    ):
        id, keys = entry.value, _own_keys(queue, entry.value)
        if status and status not in _STATUSES[intent.state]:
            # The job lives on in another state or queue, which needs its keys.
            changes.append(Change(guards=guards))
        elif limited and intent.state in (State.WAITING, State.DELAYED):
            changes.append(Change(refusal=RATE_LIMITED))
        elif group:
            member = (key_of(queue, b"group", group), id)
            changes.append(Change((("SREM", *member),), guards, stash=keys, restore=(("SADD", *member),)))
        else:
            changes.append(Change(guards=guards, stash=keys))
    return changes


def requeue_template(intent: Intent) -> Template | None:
    if intent.state is not State.DEAD:
        return None
    job, home = WithId(key_of(intent.queue, b"job:")), intent.queue.bins[State.WAITING][0]
    fields = (*_ordinary(intent), Field("ttl", (None, b"", b"0", b"-1")))
    return Template(job, fields, writes=(("HSET", job, *_queued_fields(intent)),), push=("RPUSH", home.key))


def delete_template(intent: Intent) -> Template | None:
    if intent.state is State.DELAYED:
        return None
    # No id holds a NUL, so it marks where the id stands in each key.
    stash = tuple(WithId(*key.rsplit(b"\0", 1)) for key in _own_keys(intent.queue, b"\0"))
    return Template(stash[0], (*_ordinary(intent), Field("group_id", (None, b""))), stash=stash)


def _ordinary(intent: Intent) -> tuple[Field, ...]:
    status, origin = Field("status", _STATUSES[intent.state]), Field("origin", (intent.queue.stem,))
    return status, origin, Field("rate_limit_key", (None, b""))


def _queued_fields(intent: Intent) -> Command:
    state, now = intent.state, datetime.fromtimestamp(intent.client.clock.now(), UTC)
    fields = ("status", "queued", "enqueued_at", now.strftime("%Y-%m-%dT%H:%M:%S.%fZ"))
    return (
        (*fields, "started_at", "", "ended_at", "", "exc_info", _NO_ERROR) if state is State.DEAD else fields
    )


def _own_keys(queue: Queue, id: bytes) -> tuple[bytes, ...]:
    return *_expiring_keys(queue, id), key_of(queue, b"results", id), key_of(queue, b"executions", id)


def _expiring_keys(queue: Queue, id: bytes) -> tuple[bytes, ...]:
    """Returns the keys that expire with a job. RQ itself doubles the colon in the last."""
    job = key_of(queue, b"job", id)
    return job, job + b":dependents", key_of(queue, b"job:", id, b"dependencies")


def _inspect(intent: Intent, entries: Sequence[Entry], field: str) -> list[tuple[Any, ...]]:
    """Returns each job's key, guards for what was read, status, rate limit and `field`."""
    keys = [key_of(intent.queue, b"job", entry.value) for entry in entries]
    rows = intent.client.all([("HMGET", key, "origin", "status", "rate_limit_key", field) for key in keys])
    unscheduled = Guard(
        ("EXISTS", key_of(intent.queue, b"scheduler-lock", intent.queue.stem)), 0, BEING_SCHEDULED
    )
    soon, jobs = intent.client.clock.now() + SCHEDULER_MARGIN, []
    for entry, key, (origin, status, *rest) in zip(entries, keys, rows, strict=True):
        same = (
            Guard(("HGET", key, "status"), status, CHANGED),
            Guard(("HGET", key, "origin"), origin, CHANGED),
        )
        if origin and origin != intent.queue.stem:
            status = _OF_ANOTHER_QUEUE
        due = intent.state is State.DELAYED and float(entry.score or 0) < soon
        jobs.append((key, (*same, unscheduled) if due else same, status, *rest))
    return jobs
