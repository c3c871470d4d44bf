"""Counting a hand-made queue."""

from queues.layouts.base import SampleContext, Sampling
from queues.layouts.shared.counts import count_bins
from queues.layouts.shared.heads import look_at_heads
from queues.messages.decode import decode
from queues.messages.fields import time_of
from queues.model.change import Command
from queues.model.message import Entry
from queues.model.queue import Bin, Queue, Scores, State
from queues.model.sample import Head, Reading
from queues.model.times import SECONDS_RANGE, unix_time

_HIGH = SECONDS_RANGE[1]


def sample_plain(queue: Queue, context: SampleContext) -> Sampling:
    now = context.now
    commands: list[Command] = []
    for bin in queue.bins.get(State.DELAYED, ()):
        commands += [("ZCOUNT", bin.key, "-inf", repr(now)), ("ZCOUNT", bin.key, _HIGH, repr(now * 1000))]
    counts, _, error, due = yield from count_bins(queue, commands)
    overdue = sum(due) if due and None not in due else None
    backlog = counts.get(State.WAITING) if queue.home is State.WAITING else overdue
    heads: tuple[Head, ...] = ()
    if backlog:
        home = queue.bins[queue.home][0]
        heads = yield from look_at_heads(home, context, lambda entry: _time(queue, home, entry))
    return Reading.of(
        queue,
        counts=counts,
        overdue=overdue,
        error=error,
        backlog=backlog,
        heads=heads,
    )


def _time(queue: Queue, bin: Bin, entry: Entry) -> float | None:
    if entry.score and bin.scores is not Scores.PRIORITY:
        return unix_time(float(entry.score))
    return time_of(decode(entry.value).value, queue.time_field)
