"""The writes of Bull's own retry, promote and remove."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from queues.broker.client import Client
from queues.layouts.base import Intent
from queues.layouts.bull.pause import read_line, still_bull
from queues.layouts.bull.priorities import placings
from queues.layouts.bullmq.jobs import LIFO, LOCKED, SCHEDULED, still_abandoned, unique_keys
from queues.layouts.bullmq.keys import key_of, number
from queues.layouts.bullmq.new_jobs import stored_job
from queues.layouts.new_jobs import NewJob
from queues.layouts.shared.refusals import CHANGED, MISSING
from queues.model.change import Change, Command, Guard
from queues.model.message import Entry
from queues.model.queue import Queue, State

_REPEATED = re.compile(rb"repeat:.*:(\d{1,19})", re.DOTALL)


class _BullJob(NamedTuple):
    id: bytes
    key: bytes
    guards: tuple[Guard, ...]
    exists: bool
    fields: list[bytes | None]


def waiting_channel(queue: Queue) -> bytes:
    """The channel's name includes a sender, since listeners ignore an event that names none."""
    return key_of(queue, b"waiting@qdeck")


def after_undo(intent: Intent) -> tuple[Command, ...]:
    """Publishes a time in the past, which makes every worker look up its next delayed job."""
    return (("PUBLISH", intent.source.key, 0),) if intent.state is State.DELAYED else ()


def now_in_ms(intent: Intent) -> int:
    return int(intent.client.clock.now() * 1000)


def _jobs(intent: Intent, entries: Sequence[Entry], *fields: str) -> list[_BullJob]:
    keys = [key_of(intent.queue, entry.value) for entry in entries]
    replies = intent.client.all([("HMGET", key, "timestamp", *fields) for key in keys])
    jobs = []
    for entry, key, (created, *values) in zip(entries, keys, replies, strict=True):
        # The time tells the job from a new one with the same id.
        guards = (
            Guard(("HGET", key, "timestamp"), created, CHANGED),
            Guard(("EXISTS", key + b":lock"), 0, LOCKED),
        )
        jobs.append(_BullJob(entry.value, key, guards, created is not None, values))
    return jobs


def requeue(intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    queue, state, line = intent.queue, intent.state, read_line(intent.client, intent.queue)
    finished, jobs = (
        state in (State.DEAD, State.DONE),
        _jobs(intent, entries, "priority", "opts", "processedOn"),
    )
    next_runs = _next_runs(intent, jobs)
    # Bull heeds a job's priority when its delay ends, and not when it retries it.
    ranked = jobs if state is State.DELAYED and not intent.front else []
    ranks = {job.id: rank for job in ranked if (rank := number(job.fields[0])) and job.id not in next_runs}
    placed, changes = placings(intent.client, queue, line.key, ranks), []
    for job in jobs:
        if not job.exists or job.id in next_runs:
            changes.append(Change(refusal=SCHEDULED if job.exists else MISSING))
            continue
        _, options, started = job.fields
        first = intent.front or (finished and LIFO in (options or b""))
        writes = placed.get(job.id) or [("RPUSH" if first else "LPUSH", line.key, job.id)]
        guards = job.guards + line.guards
        if finished:
            outcome = "failedReason" if state is State.DEAD else "returnvalue"
            writes += [
                ("HDEL", job.key, "finishedOn", "processedOn", outcome),
                ("HSET", job.key, "retriedOn", now_in_ms(intent)),
            ]
        elif state is State.DELAYED:
            writes.append(("HSET", job.key, "delay", 0))
        elif state is State.ACTIVE:
            writes.append(("SREM", key_of(queue, b"stalled"), job.id))
            guards += (still_abandoned(job.key, started),)
        if state is not State.WAITING:
            writes.append(("PUBLISH", waiting_channel(queue), job.id))
        changes.append(Change(tuple(writes), guards))
    return changes


def add(client: Client, queue: Queue, job: NewJob, front: bool) -> Change:
    stored, line = stored_job(client, queue, job, attempts=1), read_line(client, queue)
    joining = ("RPUSH" if front else "LPUSH", line.key, job.id)
    return Change(
        (*stored.writes, joining, ("PUBLISH", waiting_channel(queue), job.id)), stored.guards + line.guards
    )


def delete(intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    client, queue, jobs = intent.client, intent.queue, _jobs(intent, entries, "deid")
    priorities, limited = key_of(queue, b"priority"), key_of(queue, b"limiter:index")
    ranks = client.all([("ZSCORE", priorities, job.id) for job in jobs])
    limiters = client.all([("HGET", limited, job.id) for job in jobs])
    unique = unique_keys(client, queue, {job.id: job.fields[0] for job in jobs})
    next_runs, changes = _next_runs(intent, jobs), []
    for job, rank, limiter in zip(jobs, ranks, limiters, strict=True):
        if job.id in next_runs:
            changes.append(Change(refusal=SCHEDULED))
            continue
        guards, stash = [*job.guards, still_bull(queue)], [job.key, job.key + b":logs"]
        writes: list[Command] = []
        restore = list(after_undo(intent))
        if rank is not None:
            writes.append(("ZREM", priorities, job.id))
            restore.append(("ZADD", priorities, rank, job.id))
        if limiter and limiter.startswith(key_of(queue, b"limiter")):
            writes += [("SREM", limiter, job.id), ("HDEL", limited, job.id)]
            restore += [("SADD", limiter, job.id), ("HSET", limited, job.id, limiter)]
        if job.id in unique:
            stash.append(unique[job.id])
            guards.append(Guard(("GET", unique[job.id]), job.id, CHANGED))
        changes.append(Change(tuple(writes), tuple(guards), stash=tuple(stash), restore=tuple(restore)))
    return changes


def _next_runs(intent: Intent, jobs: Sequence[_BullJob]) -> set[bytes]:
    """Finds the next runs of repeatable jobs. Each adds its successor, so changing one ends the series."""
    if intent.state not in (State.WAITING, State.DELAYED):
        return set()
    dues = {job.id: found[1] for job in jobs if job.exists and (found := _REPEATED.fullmatch(job.id))}
    counts = intent.client.all(
        [("ZCOUNT", key_of(intent.queue, b"repeat"), due, due) for due in dues.values()]
    )
    return {id for id, count in zip(dues, counts, strict=True) if count}
