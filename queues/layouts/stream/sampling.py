"""Counting a stream."""

from collections.abc import Generator
from typing import Any

from queues.broker.client import Client
from queues.broker.readers.spans import fitting
from queues.broker.readers.streams import (
    Group,
    order,
    parse_groups,
)
from queues.errors import Problem
from queues.layouts.base import SampleContext, Sampling
from queues.model.change import Command
from queues.model.queue import KeyUse, Queue, State
from queues.model.sample import Head, Reading
from queues.model.times import unix_time

MOST_COUNTED = 1000
"""Where Redis reports no lag, it is counted up to here, and unknown beyond."""


def sample_stream(queue: Queue, context: SampleContext) -> Sampling:
    key, dead = queue.bins[State.DONE][0].key, queue.bins.get(State.DEAD, ())
    length, info, *deaths = yield [
        ("XLEN", key),
        ("XINFO", "GROUPS", key),
        *(("XLEN", bin.key) for bin in dead),
    ]
    try:
        if problem := next((each for each in (length, *deaths) if isinstance(each, Problem)), None):
            raise problem
        groups = parse_groups(info)
    except Problem as problem:
        return Reading.of(queue, error=str(problem))
    counts = {State.ACTIVE: sum(group.pending for group in groups), State.DONE: length}
    counts |= {State.DEAD: sum(deaths)} if deaths else {}
    waiting, next_id = yield from _unread(key, length, groups[0] if groups else None)
    heads: tuple[Head, ...] = ()
    if waiting is not None:
        counts[State.WAITING] = waiting
    if next_id:
        before = context.last.heads[0] if context.last and context.last.heads else None
        since = before.since if before and before.digest == next_id.decode() else context.now
        heads = (Head(next_id.decode(), 0, since, context.now, unix_time(order(next_id)[0])),)
    # With no group, readers keep their own place, and the length says nothing of a backlog.
    return Reading.of(
        queue, counts=counts, backlog=waiting, heads=heads, use=KeyUse.QUEUE if groups else queue.use
    )


def _unread(
    key: bytes, length: int, group: Group | None
) -> Generator[list[Command], list[Any], tuple[int | None, bytes | None]]:
    """How many entries a group has yet to read, if that can be known, and the id of the next."""
    if not length or (group and group.lag == 0):
        return 0, None
    start = b"(" + group.delivered if group else b"-"
    first, following = yield [("XRANGE", key, "-", "+", "COUNT", 1), ("XRANGE", key, start, "+", "COUNT", 1)]
    if isinstance(first, Problem) or isinstance(following, Problem):
        return None, None
    if not following:
        return 0, None
    if group is None or (first and first[0][0] == following[0][0]):
        return length, following[0][0]
    if group.lag is not None:
        return min(group.lag, length), following[0][0]
    most = fitting(sum(map(len, following[0][1])), MOST_COUNTED)
    (unread,) = yield [("XRANGE", key, start, "+", "COUNT", most + 1)]
    return len(unread) if isinstance(unread, list) and len(unread) <= most else None, following[0][0]


def lag_of(client: Client, key: bytes, length: int, group: Group) -> int | None:
    asking = _unread(key, length, group)
    try:
        commands = next(asking)
        while True:
            commands = asking.send(client.each(commands))
    except StopIteration as done:
        lag: int | None = done.value[0]
        return lag
