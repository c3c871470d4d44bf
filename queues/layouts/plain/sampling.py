"""Counting a hand-made queue."""

from functools import partial

from queues.layouts.base import SampleContext, Sampling
from queues.layouts.plain.workers import follow_holds, prepare_holds
from queues.layouts.shared.counts import count_bins
from queues.layouts.shared.heads import earliest_at_ends, look_at_heads
from queues.messages.decode import decode
from queues.messages.fields import time_of
from queues.model.change import Command
from queues.model.message import Entry
from queues.model.queue import Bin, Kind, Queue, Scores, State
from queues.model.sample import Head
from queues.model.times import SECONDS_RANGE, unix_time
from queues.model.worker import Holding


def sample_plain(queue: Queue, context: SampleContext) -> Sampling:
    now, high = context.now, SECONDS_RANGE[1]
    commands: list[Command] = []
    for bin in queue.bins.get(State.DELAYED, ()):
        commands += [("ZCOUNT", bin.key, "-inf", repr(now)), ("ZCOUNT", bin.key, high, repr(now * 1000))]
    if State.ACTIVE in queue.bins:
        prepare_holds(queue, context)
    counted = yield from count_bins(queue, context, commands)
    overdue = sum(counted.more) if counted.more and None not in counted.more else None
    backlog = counted.counts.get(State.WAITING) if queue.home is State.WAITING else overdue
    heads, earliest = tuple[Head, ...](), None
    if backlog and queue.home in counted.watches:
        home = counted.watches[queue.home][0]
        time = partial(_time, queue, home.bin)
        heads = yield from look_at_heads(home, context, time)
        if home.bin.kind is Kind.ZSET and home.bin.scores is Scores.PRIORITY:
            earliest = yield from earliest_at_ends([home], time)
    held, holdings = None, tuple[Holding, ...]()
    if active := counted.watches.get(State.ACTIVE):
        held, holdings = follow_holds(queue, active, context)
    return counted.stats(
        overdue=overdue, backlog=backlog, heads=heads, earliest=earliest, held=held, holdings=holdings
    )


def _time(queue: Queue, bin: Bin, entry: Entry) -> float | None:
    if entry.score and bin.scores is not Scores.PRIORITY:
        return unix_time(float(entry.score))
    return time_of(decode(entry.value).value, queue.time_field)
