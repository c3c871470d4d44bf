"""RQ's workers, and the jobs that they run."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from queues.broker.client import Client
from queues.broker.replicas import NodeInfo
from queues.errors import Refused
from queues.layouts.rq.keys import job_id, key_of
from queues.layouts.shared.framework import members
from queues.messages.fields import moment
from queues.model.keys import key_bytes, key_text
from queues.model.queue import Queue, State
from queues.model.worker import Hold, Worker

MOST_RUNNING = 1000
RECONNECTS_WITHIN = 5
"""Seconds. RQ tries again every two."""


class Process(NamedTuple):
    key: bytes
    queues: bytes
    version: bytes
    hostname: bytes
    state: bytes
    last_heartbeat: bytes
    death: bytes


def members_of(client: Client, key: bytes) -> set[bytes] | None:
    with suppress(Refused):
        return members(client, key)
    return None


def read_processes(client: Client, prefix: bytes) -> list[Process] | None:
    """None if they cannot be read. A killed worker stays in the set after its hash has expired."""
    if (keys := members_of(client, prefix + b":workers")) is None:
        return None
    rows = client.each([("HMGET", key, *Process._fields[1:]) for key in keys])
    if not all(isinstance(row, list) for row in rows):
        return None
    workers = (Process(key, *(each or b"" for each in row)) for key, row in zip(keys, rows, strict=True))
    return [each._replace(queues=b",%b," % each.queues) for each in workers if each.queues and not each.death]


def living(client: Client, prefix: bytes) -> list[Process] | None:
    """Without those that were killed, whose hashes stay for minutes."""
    if not (workers := read_processes(client, prefix)):
        return workers
    names = [key_text(each.key.removeprefix(prefix + b":worker:")) for each in workers]
    alive = are_alive(client, prefix, names)
    return [each for each, lives in zip(workers, alive, strict=True) if lives is not False]


def serving(workers: Sequence[Process], stem: bytes) -> list[Process]:
    listed = b",%b," % stem
    return [each for each in workers if listed in each.queues]


def list_workers(client: Client, queue: Queue) -> list[Worker]:
    """With those that have left no trace but their name on a job."""
    running = client.call("ZRANGE", queue.bins[State.ACTIVE][0].key, 0, MOST_RUNNING - 1)
    holds, start = holds_of(client, queue, running), key_of(queue, b"worker:")
    processes = {
        key_text(each.key.removeprefix(start)): each
        for each in serving(read_processes(client, queue.prefix) or (), queue.stem)
    }
    names = sorted(processes.keys() | {hold.worker for hold in holds if hold.worker})
    workers = []
    for name, alive in zip(names, are_alive(client, queue.prefix, names), strict=True):
        beat, details = None, ""
        if each := processes.get(name):
            beat = moment(key_text(each.last_heartbeat), assume_utc=True)
            details = ", ".join(key_text(part) for part in (each.state, each.hostname, each.version) if part)
        workers.append(Worker.holding(name, holds, beat, alive, details))
    return workers


def holds_of(client: Client, queue: Queue, values: Sequence[bytes]) -> list[Hold]:
    ids = [job_id(queue, queue.bins[State.ACTIVE][0], value) for value in values]
    jobs = client.all([("HMGET", key_of(queue, b"job", id), "worker_name", "started_at") for id in ids])
    return [
        Hold(key_text(name) if name else None, moment(key_text(started or b""), assume_utc=True))
        for name, started in jobs
    ]


def are_alive(client: Client, prefix: bytes, names: Sequence[str]) -> Sequence[bool | None]:
    """A worker listens for commands for as long as it or its job's process lives. Its hash outlasts both."""
    # Where a subclass sets the prefix, the channel keeps the usual one.
    channels = [b"%b:pubsub:%b" % (start, key_bytes(name)) for name in names for start in (prefix, b"rq")]
    with suppress(Refused):
        replies = client.everywhere("PUBSUB", "NUMSUB", *channels) if names else []
        alive = [any(each[4 * at + 1] or each[4 * at + 3] for each in replies) for at in range(len(names))]
        if all(alive) or not _is_replica(client):
            return alive
    return [None] * len(names)


def _is_replica(client: Client) -> bool:
    """Workers listen at the primary."""
    (info,) = client.each([("INFO", "replication")])
    return isinstance(info, bytes) and NodeInfo.parse(info).is_replica


def stay_gone(client: Client, queue: Queue, names: Sequence[str]) -> Sequence[bool | None]:
    """As `are_alive`, but one that has only lost its connection is given the time to listen again."""
    alive, deadline = are_alive(client, queue.prefix, names), time.monotonic() + RECONNECTS_WITHIN
    known = client.all([("EXISTS", key_of(queue, b"worker", key_bytes(name))) for name in names])
    while any(each is False and exists for each, exists in zip(alive, known, strict=True)):
        if time.monotonic() > deadline:
            break
        time.sleep(0.25)
        again = are_alive(client, queue.prefix, names)
        alive = [now if before is False else before for before, now in zip(alive, again, strict=True)]
    return alive
