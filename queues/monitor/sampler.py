"""Counting queues. All queues of a server share each round trip."""

import gc
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import Problem, Refused, StoreFailed, Unreachable
from queues.layouts import LAYOUTS
from queues.layouts.base import SampleContext, Sampling
from queues.model.change import Command
from queues.model.queue import Queue
from queues.model.sample import Reading, Sample
from queues.monitor.vitals import read_vitals


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A sample makes many objects and no garbage cycles. Collecting among them costs more than they do."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def take_sample(catalog: Catalog, client: Client, last: Sample | None = None) -> Sample:
    now, queues, before = time.time(), catalog.queues(client), last.by_id if last else {}
    try:
        vitals = read_vitals(client)
        readings = read_queues(client, queues, now, before)
        # An error may only mean that a key has appeared as another type than was assumed.
        doubtful = [queue for queue, reading in zip(queues, readings, strict=True) if _doubt(queue, reading)]
        with suppress(StoreFailed, Unreachable):
            found = [
                finding
                for layout in LAYOUTS.values()
                for finding in layout.examine(
                    client, [queue for queue in doubtful if queue.layout == layout.name]
                )
            ]
            if catalog.learn(client, found):
                readings = read_queues(client, catalog.queues(client), now, before)
    except (Unreachable, Refused) as error:
        kept = tuple(before.get(queue.id) or Reading.of(queue) for queue in queues)
        return Sample(now, last.good_at if last else None, kept, str(error))
    return Sample(now, now, tuple(readings), took=time.time() - now, vitals=vitals)


@_collector_paused()
def read_queues(
    client: Client, queues: Sequence[Queue], now: float, before: Mapping[str, Reading]
) -> list[Reading]:
    shared = {name: _prefetch(client, name, queues, now) for name in {queue.layout for queue in queues}}
    samplings = [
        _failed(each, problem)
        if isinstance(problem := shared[each.layout], Problem)
        else LAYOUTS[each.layout].sample(each, SampleContext(now, before.get(each.id), shared[each.layout]))
        for each in queues
    ]
    readings: dict[int, Reading] = {}
    asking: dict[int, list[Command]] = {at: next(sample) for at, sample in enumerate(samplings)}
    while asking:
        replies, start = client.each([command for commands in asking.values() for command in commands]), 0
        for at, commands in list(asking.items()):
            try:
                asking[at] = samplings[at].send(replies[start : start + len(commands)])
            except StopIteration as done:
                readings[at] = done.value
                del asking[at]
            start += len(commands)
    return [readings[at] for at in range(len(queues))]


def _prefetch(client: Client, layout: str, queues: Sequence[Queue], now: float) -> Any:
    """A Cluster node that is down, or a denied command, fails one layout's rows and no others."""
    try:
        return LAYOUTS[layout].prefetch(client, [queue for queue in queues if queue.layout == layout], now)
    except Problem as problem:
        return problem


def _failed(queue: Queue, problem: Problem) -> Sampling:
    yield []
    return Reading.of(queue, error=str(problem))


def _doubt(queue: Queue, reading: Reading) -> bool:
    return bool(reading.error or (not queue.seen and reading.counts.get(queue.home)))
