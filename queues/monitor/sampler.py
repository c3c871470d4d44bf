"""Counting queues. All queues of a server share each round trip."""

import gc
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from queues.broker.client import Client
from queues.catalog.catalog import Catalog
from queues.errors import Problem, Refused, StoreFailed, Unreachable
from queues.layouts import LAYOUTS
from queues.layouts.base import SampleContext, Sampling
from queues.loops import log_failure, logging_failure
from queues.model.change import Command
from queues.model.queue import Finding, Queue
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


class Sampler:
    """Samples one server again and again. What it must remember of messages stays in this process."""

    def __init__(self, catalog: Catalog, client: Client) -> None:
        self._catalog, self._client = catalog, client

    def take(self, last: Sample | None = None) -> Sample:
        catalog, client = self._catalog, self._client
        now, queues, before = time.time(), catalog.queues(client), last.by_id if last else {}
        try:
            vitals = read_vitals(client)
            readings = read_queues(client, queues, now, before)
            # An error may only mean that a key has appeared as another type than was assumed.
            doubtful = [
                queue for queue, reading in zip(queues, readings, strict=True) if _doubt(queue, reading)
            ]
            found: list[Finding] = []
            for layout in LAYOUTS.values():
                with logging_failure(f"examining the {layout.name} queues"):
                    found += layout.examine(
                        client, [queue for queue in doubtful if queue.layout == layout.name]
                    )
            with suppress(StoreFailed, Unreachable):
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
    replies: dict[int, Any] = dict.fromkeys(range(len(queues)))
    while replies:
        asking: dict[int, list[Command]] = {}
        for at, reply in replies.items():
            try:
                asking[at] = samplings[at].send(reply)
            except StopIteration as done:
                readings[at] = done.value
            except Exception as error:
                readings[at] = Reading.of(
                    queues[at], error=str(_logged(f"sampling {queues[at].name!r}", error))
                )
        answered = iter(client.each([command for commands in asking.values() for command in commands]))
        replies = {at: list(islice(answered, len(commands))) for at, commands in asking.items()}
    return [readings[at] for at in range(len(queues))]


def _prefetch(client: Client, layout: str, queues: Sequence[Queue], now: float) -> Any:
    """A Cluster node that is down, or a denied command, fails one layout's rows and no others."""
    try:
        return LAYOUTS[layout].prefetch(client, [queue for queue in queues if queue.layout == layout], now)
    except Problem as problem:
        return problem
    except Exception as error:
        return _logged(f"sampling the {layout} queues", error)


def _logged(what: str, error: Exception) -> Problem:
    log_failure(what, error)
    return error if isinstance(error, Problem) else Problem("It cannot be counted; see qdeck's log.")


def _failed(queue: Queue, problem: Problem) -> Sampling:
    yield []
    return Reading.of(queue, error=str(problem))


def _doubt(queue: Queue, reading: Reading) -> bool:
    return bool(reading.error or (not queue.seen and reading.counts.get(queue.home)))
