"""The workers of a hand-made queue: each has a list named x:processing:WORKER, or all share one."""

import re
from collections import Counter
from collections.abc import Sequence

from queues.broker.client import Client
from queues.broker.watches.base import Watch
from queues.broker.watches.held import HeldWatch
from queues.layouts.base import SampleContext
from queues.layouts.shared.heads import LONGEST_GAP
from queues.messages.decode import decode
from queues.messages.fields import time_of
from queues.model.keys import digest, key_text
from queues.model.message import Entry
from queues.model.queue import Bin, Kind, Queue, Scores, State
from queues.model.sample import Head
from queues.model.times import unix_time
from queues.model.worker import Hold, Holding, Worker

_OF_ONE_WORKER = re.compile(rb".+?:processing:(.+)", re.DOTALL)


def worker_of(bin: Bin) -> str | None:
    found = _OF_ONE_WORKER.fullmatch(bin.key)
    return key_text(found[1]) if found else None


def list_workers(client: Client, queue: Queue, holdings: Sequence[Holding]) -> list[Worker]:
    """Redis deletes an empty list, so a worker that holds nothing is listed only if it was seen to move."""
    bins = [bin for bin in queue.bins.get(State.ACTIVE, ()) if bin.kind is Kind.LIST and worker_of(bin)]
    seen, workers = {each.key: each for each in holdings}, []
    for bin, held in zip(bins, client.all([("LLEN", bin.key) for bin in bins]), strict=True):
        holding = seen.get(digest(bin.key))
        if held or holding:
            since = min(holding.since.values(), default=None) if holding and held else None
            workers.append(Worker(worker_of(bin) or "", held, since, holding.moved_at if holding else None))
    return workers


def holds_of(bin: Bin, entries: Sequence[Entry], holdings: Sequence[Holding]) -> list[Hold]:
    name = worker_of(bin)
    if bin.kind is Kind.ZSET:
        return [Hold(name, _scored_time(bin, entry.score)) for entry in entries]
    key = digest(bin.key)
    seen = next((each for each in holdings if each.key == key), Holding(key, 0, 0, {}))
    digests = [digest(entry.value) for entry in entries]
    # A copy that has come since the last sample cannot be told from the old one.
    known = {each for each, count in Counter(digests).items() if count <= seen.copies.get(each, 1)}
    return [Hold(name, seen.since.get(each) if each in known else None) for each in digests]


def follow_holds(
    queue: Queue, watches: list[Watch], context: SampleContext
) -> tuple[Head | None, tuple[Holding, ...]]:
    """The message that has been held longest, and all that has been seen of each list."""
    stored = {each.key: each for each in context.last.holdings} if context.last else {}
    heads, holdings = [], []
    for watch in watches:
        if isinstance(watch, HeldWatch):
            key, seen = digest(watch.bin.key), watch.read_at or context.now
            if watch.first_read_at == context.now and (before := stored.get(key)):
                _carry_on(watch, before, context.now)
            if watch.moved_at:
                holdings.append(Holding(key, seen, watch.moved_at, watch.since, watch.copies))
            if watch.since:
                heads.append(_longest(queue, watch, seen, context))
        elif watch.tips and watch.read_at and (at := _scored_time(watch.bin, watch.tips[0].score)):
            heads.append(Head(digest(watch.tips[0].value), 0, min(at, watch.read_at), watch.read_at))
    return min(heads, key=lambda head: (head.since, head.time or context.now), default=None), tuple(holdings)


def _carry_on(watch: HeldWatch, before: Holding, now: float) -> None:
    """From the sampler that ran before this one."""
    if now - before.seen < LONGEST_GAP:
        watch.moved_at = before.moved_at if watch.since.keys() == before.since.keys() else now
        watch.since = {
            name: before.since.get(name, at) if watch.copies.get(name) == before.copies.get(name) else at
            for name, at in watch.since.items()
        }


def _longest(queue: Queue, watch: HeldWatch, seen: float, context: SampleContext) -> Head:
    """It has its own time only if nobody saw it being taken."""
    since, last = min(watch.since.values()), context.last.held if context.last else None
    if last and watch.since.get(last.digest) == since:
        return Head(last.digest, 0, since, seen, last.time)
    times = {}
    for tip in watch.tips or () if since == watch.first_read_at else ():
        if tip.whole and watch.since.get(name := digest(tip.value)) == since:
            times[name] = time_of(decode(tip.value).value, queue.time_field)
    name = min(times or watch.since, key=lambda name: (watch.since[name], times.get(name) or seen))
    return Head(name, 0, since, seen, times.get(name))


def _scored_time(bin: Bin, score: str | None) -> float | None:
    """When it was taken, or when its time runs out. Either way it has been held since then."""
    return unix_time(float(score or 0)) if bin.scores is not Scores.PRIORITY else None
