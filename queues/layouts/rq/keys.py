"""The names of RQ's keys."""

from queues.model.queue import Bin, Queue, State


def key_of(queue: Queue, *parts: bytes) -> bytes:
    return b":".join((queue.prefix, *parts))


def job_id(queue: Queue, bin: Bin, value: bytes) -> bytes:
    """A running job is listed as ID:EXECUTION."""
    return value.partition(b":")[0] if bin.key == queue.bins[State.ACTIVE][0].key else value
