"""The names of BullMQ's keys, and the values that all its parts use."""

from queues.model.change import Command
from queues.model.queue import Queue


def key_of(queue: Queue, name: bytes) -> bytes:
    return b"%s%s:%s" % (queue.prefix, queue.stem, name)


def wake(queue: Queue) -> Command:
    """Since BullMQ 5, idle workers block on the marker, not on the list. Earlier ones ignore it."""
    return ("ZADD", key_of(queue, b"marker"), 0, "0")


def number(text: bytes | None) -> int | None:
    return int(text) if text and text.isdigit() and len(text) < 20 else None
