"""Counting a hand-made queue."""

from queues.broker.watches.base import Tip, Watch
from queues.layouts.base import SampleContext, Sampling
from queues.layouts.shared.counts import count_bins
from queues.layouts.shared.heads import LONGEST_GAP, look_at_heads
from queues.messages.decode import decode
from queues.messages.fields import time_of
from queues.model.change import Command
from queues.model.keys import digest
from queues.model.message import Entry
from queues.model.queue import Bin, Queue, Scores, State
from queues.model.sample import Head
from queues.model.times import SECONDS_RANGE, unix_time


def sample_plain(queue: Queue, context: SampleContext) -> Sampling:
    now, high = context.now, SECONDS_RANGE[1]
    commands: list[Command] = []
    for bin in queue.bins.get(State.DELAYED, ()):
        commands += [("ZCOUNT", bin.key, "-inf", repr(now)), ("ZCOUNT", bin.key, high, repr(now * 1000))]
    counted = yield from count_bins(queue, context, commands)
    overdue = sum(counted.more) if counted.more and None not in counted.more else None
    backlog = counted.counts.get(State.WAITING) if queue.home is State.WAITING else overdue
    heads: tuple[Head, ...] = ()
    if backlog and queue.home in counted.watches:
        home = counted.watches[queue.home][0]
        heads = yield from look_at_heads(home, context, lambda entry: _time(queue, home.bin, entry))
    active = counted.watches.get(State.ACTIVE)
    held = _held(queue, active, context) if active else None
    return counted.reading(overdue=overdue, backlog=backlog, heads=heads, held=held)


def _time(queue: Queue, bin: Bin, entry: Entry) -> float | None:
    if entry.score and bin.scores is not Scores.PRIORITY:
        return unix_time(float(entry.score))
    return time_of(decode(entry.value).value, queue.time_field)


def _held(queue: Queue, watches: list[Watch], context: SampleContext) -> Head | None:
    """Workers add at one end and remove what they finish, so what they leave comes to stand at the other."""
    before = context.last.held if context.last else None
    if before and context.now - before.seen >= LONGEST_GAP:
        before = None
    heads = [_standing(queue, watch, tip, before) for watch in watches for tip in watch.tips or ()]
    return min(heads, key=lambda head: (head.since, head.time or context.now), default=None)


def _standing(queue: Queue, watch: Watch, tip: Tip, before: Head | None) -> Head:
    name, seen = digest(tip.value), watch.read_at or tip.since
    if tip.score:
        # The score is when it was taken, or when its time runs out.
        return Head(name, tip.size, min(seen, unix_time(float(tip.score)) or seen), seen)
    if tip.since != watch.first_read_at:
        return Head(name, tip.size, tip.since, seen)
    if before and before.digest == name:
        return Head(name, tip.size, before.since, seen, before.time)
    sent = time_of(decode(tip.value).value, queue.time_field) if tip.whole else None
    return Head(name, tip.size, tip.since, seen, sent)
