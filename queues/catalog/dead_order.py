"""Evidence for which end of a dead list holds the oldest. Workers may push on either."""

from queues.broker.client import Client
from queues.messages.decode import decode
from queues.messages.fields import time_of
from queues.model.queue import Bin, End, Queue, State


def oldest_by_times(client: Client, queue: Queue, bin: Bin) -> End | None:
    """Two messages at each end must agree, since a job that was sent early may die late."""
    length, left, right = client.each(
        [("LLEN", bin.key), ("LRANGE", bin.key, 0, 1), ("LRANGE", bin.key, -2, -1)]
    )
    if not isinstance(left, list) or not isinstance(right, list) or length < 2:
        return None
    if length < 4:
        left, right = left[:1], right[-1:]
    times = [time_of(decode(value).value, queue.time_field, State.DEAD) for value in (*left, *right)]
    known = list(filter(None, times))
    if len(known) < len(times) or not left or not right:
        return None
    at_left, at_right = known[: len(left)], known[len(left) :]
    if max(at_left) < min(at_right):
        return End.LEFT
    return End.RIGHT if max(at_right) < min(at_left) else None
