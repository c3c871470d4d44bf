"""The messages that stand at the ends of a bin, as part of a sample."""

from collections.abc import Callable, Generator, Sequence
from typing import Any

from queues.broker.watches.base import Watch
from queues.layouts.base import SampleContext
from queues.model.change import Command
from queues.model.keys import digest
from queues.model.message import Entry
from queues.model.queue import End
from queues.model.sample import Head

LONGEST_GAP = 1800
"""After a longer pause in sampling, an equal head may well be another message."""
_ENDS = {End.LEFT: (0,), End.RIGHT: (1,), None: (0, 1)}


def look_at_heads(
    watch: Watch,
    context: SampleContext,
    time_of: Callable[[Entry], float | None],
    time_command: Callable[[bytes], Command | None] = lambda id: None,
) -> Generator[list[Command], list[Any], tuple[Head, ...]]:
    """The head, or both ends while it is unknown which one that is.

    For an element that is only an id, `time_command` reads its time. `time_of` gets the reply as the body,
    with several fields joined by NUL.
    """
    now, before = context.now, context.last.heads if context.last else ()
    if watch.ends is None:
        return before if watch.markers else ()
    heads = []
    for end in _ENDS[watch.bin.head]:
        value, score = watch.ends[end]
        name = digest(value + score.encode() if score else value)
        for head in before:
            if head.digest == name and now - head.seen < LONGEST_GAP:
                heads.append(Head(name, head.size, head.since, now, head.time))
                break
        else:
            time = yield from _time(Entry(value, 0, 1, score), time_of, time_command)
            heads.append(Head(name, len(value), now, now, time))
    return tuple(heads)


def earliest_at_ends(
    watches: Sequence[Watch],
    time_of: Callable[[Entry], float | None],
    time_command: Callable[[bytes], Command | None] = lambda id: None,
) -> Generator[list[Command], list[Any], float | None]:
    """Returns the earliest time at either end. With priorities, the last job may be the oldest."""
    times = []
    for marker in {
        marker for watch in watches if watch.length for marker in watch.markers or () if marker.whole
    }:
        times.append((yield from _time(Entry(marker.value, 0, 1, marker.score), time_of, time_command)))
    return min(filter(None, times), default=None)


def _time(
    entry: Entry, time_of: Callable[[Entry], float | None], time_command: Callable[[bytes], Command | None]
) -> Generator[list[Command], list[Any], float | None]:
    if command := time_command(entry.value):
        (stamp,) = yield [command]
        if isinstance(stamp, list):
            stamp = b"\0".join(field or b"" for field in stamp)
        entry = entry._replace(body=stamp if isinstance(stamp, bytes) else b"")
    return time_of(entry)
