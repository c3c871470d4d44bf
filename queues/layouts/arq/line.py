"""One sorted set holds a queue's waiting, delayed and running jobs. This tells them apart."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from queues.broker.client import Client
from queues.broker.readers.base import Page
from queues.broker.readers.spans import BATCH, Bound, ZsetSpan
from queues.broker.readers.zsets import ZsetReader
from queues.errors import Problem
from queues.layouts.arq.keys import RUNNING
from queues.model.change import Command

PAGE_SIZES = (100, 400, 1000, 1000, 1000, 1500)
"""Workers take from the head, so running jobs are sought there, page by page."""
GAP = 50
"""The search ends after this many in a row that are not running."""


@dataclass
class Front:
    running: list[bytes] = field(default_factory=list)
    next: tuple[bytes, bytes] | None = None
    """The first due job that is not running, and its score."""


def read_front(key: bytes, due: int) -> Generator[list[Command], list[Any], Front]:
    """Finds the running jobs among the `due` ones. A command that Redis refuses is raised."""
    front, start = Front(), 0
    for size in PAGE_SIZES:
        if start >= due:
            break
        (pairs,) = _checked((yield [("ZRANGE", key, start, min(due, start + size) - 1, "WITHSCORES")]))
        marks = _checked((yield [("EXISTS", RUNNING + id) for id in pairs[::2]]))
        for id, score, running in zip(pairs[::2], pairs[1::2], marks, strict=True):
            if running:
                front.running.append(id)
            elif front.next is None:
                front.next = id, score
        if not any(marks[-GAP:]):
            break
        start += size
    return front


def running_ids(client: Client, key: bytes, cursor: str) -> tuple[list[bytes], None]:
    steps = read_front(key, client.call("ZCOUNT", key, "-inf", repr(client.clock.now() * 1000)))
    try:
        commands = next(steps)
        while True:
            commands = steps.send(client.each(commands))
    except StopIteration as done:
        return done.value.running, None


def _checked(replies: list[Any]) -> list[Any]:
    for reply in replies:
        if isinstance(reply, Problem):
            raise reply
    return replies


class LineReader(ZsetReader):
    """The jobs that are due and not running, or for a blocked bin those that are not due."""

    def open(self, *, skip: int = 0) -> ZsetSpan | None:
        key, now = self.bin.key, repr(self.client.clock.now() * 1000)
        length, due = self.client.all([("ZCARD", key), ("ZCOUNT", key, "-inf", now)])
        span = super().open(skip=skip if self.bin.blocked else skip + length - due)
        if span is None or not self.bin.blocked:
            return span
        return (
            replace(span, count=span.count - due, low=Bound(now, None), rank=due)
            if span.count > due
            else None
        )

    def read(self, span: ZsetSpan, count: int = BATCH, *, backward: bool = False) -> Page[ZsetSpan]:
        page = super().read(span, count, backward=backward)
        marks = self.client.all([("EXISTS", RUNNING + id) for id in page.values])
        now = self.client.clock.now() * 1000
        kept = [
            at
            for at, running in enumerate(marks)
            if not running and (float(page.entry(at).score or 0) > now) == self.bin.blocked
        ]

        def rest(visited: int, removed: int) -> ZsetSpan | None:
            return page.rest(kept[visited] if visited < len(kept) else len(page.values), removed)

        def through(origin: ZsetSpan, count: int, picks: Sequence[int]) -> ZsetSpan:
            # The count leaves out the jobs that were passed over, so the bound alone must do.
            return page.through(origin, origin.count, [kept[at] for at in picks])

        return Page([page.values[at] for at in kept], lambda at: page.entry(kept[at]), rest, through)
