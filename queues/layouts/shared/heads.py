"""Looking at the next message of a bin, as part of a sample."""

from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Any

from queues.errors import Problem
from queues.layouts.base import SampleContext
from queues.model.change import Command
from queues.model.keys import digest
from queues.model.message import Entry
from queues.model.queue import Bin, End, Kind
from queues.model.sample import Head

BYTES_PER_SECOND = 50_000
"""A large head is read again only as often as this allows."""
LONGEST_GAP = 1800
"""After a longer pause in sampling, an equal head may well be another message."""


def look_at_heads(
    bin: Bin,
    context: SampleContext,
    time_of: Callable[[Entry], float | None],
    time_command: Callable[[bytes], Command] | None = None,
) -> Generator[list[Command], list[Any], tuple[Head, ...]]:
    """The head, or both ends while it is unknown which one that is.

    For an element that is only an id, `time_command` reads its time. `time_of` gets the reply as the body.
    """
    now, last = context.now, context.last
    indexes = {End.LEFT: [0], End.RIGHT: [-1], None: [0, -1]}[bin.head]
    before = last.heads if last and len(last.heads) == len(indexes) else ()
    if any(now - head.seen < head.size // BYTES_PER_SECOND for head in before):
        return before
    if bin.kind is Kind.LIST:
        replies = yield [("LRANGE", bin.key, index, index) for index in indexes]
    else:
        replies = yield [("ZRANGE", bin.key, index, index, "WITHSCORES") for index in indexes]
    heads = []
    for at, reply in enumerate(replies):
        if not reply or isinstance(reply, Problem):
            return ()
        entry = Entry(reply[0], 0, 1, reply[1].decode() if reply[1:] else None)
        name = digest(b"".join(reply))
        if before and before[at].digest == name and now - before[at].seen < LONGEST_GAP:
            heads.append(replace(before[at], seen=now))
        else:
            if time_command:
                (stamp,) = yield [time_command(entry.value)]
                entry = entry._replace(body=stamp if isinstance(stamp, bytes) else b"")
            heads.append(Head(name, len(entry.value), now, now, time_of(entry)))
    return tuple(heads)
