"""The writes of BullMQ's own retry, promote and remove."""

from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

from queues.layouts.base import Intent
from queues.layouts.bullmq.dependencies import (
    CHILDREN,
    CHILDREN_FIRST,
    HAS_CHILDREN,
    UNFINISHED,
    WAITS,
    leave_parent,
    rejoin_parents,
)
from queues.layouts.bullmq.jobs import LIFO, LOCKED, SCHEDULED, still_abandoned, unique_keys
from queues.layouts.bullmq.keys import key_of, number, wake
from queues.layouts.bullmq.meta import EARLY, VERSIONS, read_meta, unrecognised
from queues.layouts.shared.refusals import CHANGED, MISSING
from queues.model.change import Change, Command, Guard
from queues.model.message import Entry
from queues.model.queue import Queue, State


class _BullMQJob(NamedTuple):
    id: bytes
    key: bytes
    guards: tuple[Guard, ...]
    refusal: str | None
    created: bytes | None
    """None if its hash is gone."""
    fields: list[bytes | None]
    may_have_logs: bool
    parent: bytes | None
    """The key of its parent's hash."""


def _jobs(
    intent: Intent, entries: Sequence[Entry], children: Sequence[bytes], reason: str, *fields: str
) -> list[_BullMQJob]:
    """Reads some fields of each job, with the refusal or the guards for an action on it.

    A job that has a key with one of the endings in `children` is refused for that `reason`.
    """
    client, queue = intent.client, intent.queue
    keys = [key_of(queue, entry.value) for entry in entries]
    extras = [[key + ending for ending in (b":lock", b":logs", *children)] for key in keys]
    # Most batches have no lock, log or child at all. One read shows that, and one guard a job holds it.
    asked: list[Command] = [("HMGET", key, "timestamp", "parentKey", "rjk", *fields) for key in keys]
    *replies, any_extra = client.all([*asked, ("EXISTS", *chain.from_iterable(extras))])
    schedulers = list({reply[2] for reply in replies if reply[2]})
    dues = client.all([("ZSCORE", key_of(queue, b"repeat"), name) for name in schedulers])
    pending = intent.state in (State.WAITING, State.DELAYED)
    # The id of a run ends in its time. What stands before that depends on the version.
    next_runs = {(name, due) for name, due in zip(schedulers, dues, strict=True) if due and pending}
    jobs = []
    for entry, key, own, (created, parent, scheduler, *values) in zip(
        entries, keys, extras, replies, strict=True
    ):
        # The time tells the job from a new one with the same id.
        guards = [Guard(("HGET", key, "timestamp"), created, CHANGED)]
        if any_extra:
            guards.append(Guard(("EXISTS", own[0]), 0, LOCKED))
            guards += [Guard(("EXISTS", *own[2:]), 0, reason)] if children else []
        else:
            guards.append(Guard(("EXISTS", *own), 0, CHANGED))
        refusal = SCHEDULED if (scheduler, entry.value.rpartition(b":")[2]) in next_runs else None
        jobs.append(
            _BullMQJob(entry.value, key, tuple(guards), refusal, created, values, bool(any_extra), parent)
        )
    return jobs


def requeue(intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    queue, state, meta = intent.queue, intent.state, read_meta(intent.client, intent.queue)
    if meta.version not in VERSIONS:
        return [Change(refusal=unrecognised(meta.version))] * len(entries)
    if intent.source.blocked:
        return [Change(refusal=WAITS)] * len(entries)
    finished, source = state in (State.DEAD, State.DONE), intent.source.key.rpartition(b":")[2]
    # BullMQ 4 and 5 retry a job without regard to its priority.
    ranked = (
        meta.ranks and not intent.front and (state in (State.DELAYED, State.WAITING) or meta.version == "6")
    )
    # The counter only orders equal priorities, so a producer that races with this can do no harm.
    turns = count((number(intent.client.call("GET", key_of(queue, b"pc"))) or 0) + 1)
    waking = () if meta.paused else (wake(queue),)
    unfinished = UNFINISHED if finished else ()
    jobs = _jobs(intent, entries, unfinished, CHILDREN_FIRST, "priority", "opts", "processedOn")
    in_parents = rejoin_parents(intent, meta.version, {job.key: job.parent for job in jobs if job.parent})
    changes = []
    for job in jobs:
        in_parent = in_parents.get(job.key, Change())
        if job.refusal or in_parent.refusal or job.created is None:
            changes.append(Change(refusal=job.refusal or in_parent.refusal or MISSING))
            continue
        priority, options, started = job.fields
        writes: list[Command]
        guards = job.guards + meta.guards + in_parent.guards
        if ranked and (rank := number(priority)):
            score = rank * 2**32 + next(turns) % 2**32
            writes = [
                ("ZADD", key_of(queue, b"prioritized"), score, job.id),
                ("INCR", key_of(queue, b"pc")),
            ]
        else:
            first = intent.front or (finished and LIFO in (options or b""))
            writes = [("RPUSH" if first else "LPUSH", meta.line, job.id)]
        writes += [*_leaving(queue, state, job), *in_parent.writes]
        if state is State.ACTIVE and meta.version in EARLY:
            guards += (still_abandoned(job.key, started),)
        if state is not State.WAITING:
            writes.append((*meta.event, "waiting", "jobId", job.id, "prev", source))
        changes.append(Change((*writes, *waking), guards))
    return changes


def _leaving(queue: Queue, state: State, job: _BullMQJob) -> list[Command]:
    """Returns the writes that clear what a job's old state has left on it."""
    if state in (State.DEAD, State.DONE):
        outcome = "failedReason" if state is State.DEAD else "returnvalue"
        return [("HDEL", job.key, "finishedOn", "processedOn", outcome)]
    if state is State.DELAYED:
        return [("HSET", job.key, "delay", 0)]
    return [("SREM", key_of(queue, b"stalled"), job.id)] if state is State.ACTIVE else []


def delete(intent: Intent, entries: Sequence[Entry]) -> list[Change]:
    queue, meta = intent.queue, read_meta(intent.client, intent.queue)
    if meta.version not in VERSIONS:
        return [Change(refusal=unrecognised(meta.version))] * len(entries)
    source = intent.source.key.rpartition(b":")[2]
    # A worker that is woken for nothing, or for a delayed job, works out when to look again.
    restore = (wake(queue),) if intent.state in (State.WAITING, State.DELAYED) else ()
    jobs = _jobs(intent, entries, CHILDREN, HAS_CHILDREN, "deid")
    unique = unique_keys(intent.client, queue, {job.id: job.fields[0] for job in jobs})
    changes = []
    for job in jobs:
        in_parent = leave_parent(intent, job.key, job.parent) if job.parent else Change()
        if refusal := job.refusal or in_parent.refusal:
            changes.append(Change(refusal=refusal))
            continue
        guards = job.guards + in_parent.guards
        stash = [job.key, job.key + b":logs"] if job.may_have_logs else [job.key]
        if job.id in unique:
            stash += [unique[job.id], key_of(queue, b"dn:%s" % job.fields[0])]
            guards += (Guard(("GET", stash[-2]), job.id, CHANGED),)
        writes = ((*meta.event, "removed", "jobId", job.id, "prev", source),) if job.created else ()
        changes.append(Change(writes, guards, stash=tuple(stash), restore=restore))
    return changes
