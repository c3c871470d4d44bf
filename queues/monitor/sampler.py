"""Counting queues. All queues of a server share one pipeline."""

import time
from collections.abc import Sequence

from queues.broker.link import Link
from queues.catalog import Catalog
from queues.errors import Unreachable
from queues.layouts import LAYOUTS
from queues.model import Command, Queue, Reading, Sample


def take_sample(catalog: Catalog, link: Link, last: Sample | None = None) -> Sample:
    now, queues = time.time(), catalog.queues(link)
    try:
        readings = read_queues(link, queues, now)
        # An error may only mean that a key has appeared as another type than was assumed.
        doubtful = [queue for queue, reading in zip(queues, readings, strict=True) if _doubt(queue, reading)]
        found = [
            finding
            for layout in LAYOUTS.values()
            for finding in layout.examine(link, [queue for queue in doubtful if queue.layout == layout.name])
        ]
        if catalog.learn(link, found):
            readings = read_queues(link, catalog.queues(link), now)
    except Unreachable as error:
        before = {reading.id: reading for reading in last.readings} if last else {}
        kept = tuple(before.get(queue.id) or Reading.blank(queue) for queue in queues)
        return Sample(now, last.good_at if last else None, kept, str(error))
    return Sample(now, now, tuple(readings))


def read_queues(link: Link, queues: Sequence[Queue], now: float) -> list[Reading]:
    surveys = [LAYOUTS[queue.layout].survey(queue, now) for queue in queues]
    readings: dict[int, Reading] = {}
    asking: dict[int, list[Command]] = {at: next(survey) for at, survey in enumerate(surveys)}
    if not asking:
        # Any answer, a refusal too, shows that the server is there.
        link.each([("PING",)])
    while asking:
        replies, start = link.each([command for commands in asking.values() for command in commands]), 0
        for at, commands in list(asking.items()):
            try:
                asking[at] = surveys[at].send(replies[start : start + len(commands)])
            except StopIteration as done:
                readings[at] = done.value
                del asking[at]
            start += len(commands)
    return [readings[at] for at in range(len(queues))]


def _doubt(queue: Queue, reading: Reading) -> bool:
    return bool(reading.error or (not queue.seen and reading.counts.get(queue.home)))
