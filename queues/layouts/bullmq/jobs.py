"""Checks on a job that Bull and BullMQ have in common."""

from collections.abc import Mapping

from queues.broker.client import Client
from queues.layouts.bullmq.keys import key_of
from queues.layouts.shared.refusals import CHANGED
from queues.model.change import Guard
from queues.model.queue import Queue

LIFO = b'"lifo":true'
"""In the options of a job that is retried at the front."""

LOCKED = "a worker holds its lock"

JUST_TAKEN = "a worker has only just taken it, and has yet to lock it"

SCHEDULED = "it is the next run of a job scheduler; change the scheduler instead"


def still_abandoned(key: bytes, started: bytes | None) -> Guard:
    """Bull and BullMQ 4 take a job in one step, and lock it and note its start in the next."""
    return Guard(("HGET", key, "processedOn"), started or b"", CHANGED if started else JUST_TAKEN)


def unique_keys(client: Client, queue: Queue, names: Mapping[bytes, bytes | None]) -> dict[bytes, bytes]:
    """By id, the key with which a job keeps others of its name out. Left behind, it would drop them all."""
    keys = {id: key_of(queue, b"de:" + name) for id, name in names.items() if name}
    holders = client.all([("GET", key) for key in keys.values()])
    return {id: key for (id, key), holder in zip(keys.items(), holders, strict=True) if holder == id}
