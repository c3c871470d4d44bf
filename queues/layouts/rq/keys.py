"""The names of RQ's keys."""

import re

from queues.model.queue import Bin, Queue, State

_WITH_EXECUTION = re.compile(rb"([^:]+):[0-9a-f]{32}")


def key_of(queue: Queue, *parts: bytes) -> bytes:
    return b":".join((queue.prefix, *parts))


def job_id(queue: Queue, bin: Bin, value: bytes) -> bytes:
    return without_execution(value) if bin.key == queue.bins[State.ACTIVE][0].key else value


def without_execution(value: bytes) -> bytes:
    """Since RQ 2 a running job is listed as ID:EXECUTION. Before that, an id could itself hold a colon."""
    found = _WITH_EXECUTION.fullmatch(value)
    return found[1] if found else value
