"""The writes that put bare values into a list or a sorted set."""

import math
from collections.abc import Sequence

from queues.broker.client import Client
from queues.model.change import Change, Command, Guard
from queues.model.queue import Bin, End, Kind, Scores

MERGE = "an equal message is already in the sorted set, and the two would become one"


def push(bin: Bin, value: bytes, *, front: bool) -> Command:
    return ("LPUSH" if (bin.head is End.RIGHT) != front else "RPUSH", bin.key, value)


def add_member(bin: Bin, value: bytes, score: str) -> Change:
    return Change((("ZADD", bin.key, score, value),), (Guard(("ZSCORE", bin.key, value), None, MERGE),))


def place(client: Client, target: Bin, values: Sequence[bytes], front: bool) -> list[Change]:
    """Adds values at the back, given oldest first, or at the front, given newest first."""
    if target.kind is Kind.LIST:
        return [Change((push(target, value, front=front),)) for value in values]
    first, step = _next_scores(client, target, front)
    return [add_member(target, value, repr(first + step * at)) for at, value in enumerate(values)]


def _next_scores(client: Client, target: Bin, front: bool) -> tuple[float, float]:
    """The score for the first value, and the step to each one after it."""
    now = int(client.clock.now() * (1000 if target.scores is Scores.MILLISECONDS else 1))
    if target.scores is not Scores.PRIORITY and not front:
        return now, 0
    upward = (target.head is End.RIGHT) == front
    edge = client.call("ZRANGE", target.key, *((-1, -1) if upward else (0, 0)), "WITHSCORES")
    # Beyond 2**53 a step of 1 would change nothing.
    size = max(1, 2 * math.ulp(float(edge[1]))) if edge and math.isfinite(float(edge[1])) else 1
    step = size if upward else -size
    if target.scores is Scores.PRIORITY:
        return float(edge[1]) + step if edge else 0, step
    return min(float(edge[1]) + step, now) if edge else now, step
