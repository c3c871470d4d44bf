"""BullMQ's runs, from each queue's stream of events. An event's id is its time, and serves as the cursor."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from math import inf
from typing import Any

from queues.broker.client import Client
from queues.broker.replies import pairs
from queues.errors import Problem, Refused, Unreachable
from queues.layouts.bullmq.attempts import EventPage, OpenJobs
from queues.layouts.bullmq.endings import RunReader
from queues.layouts.bullmq.keys import key_of, number
from queues.layouts.runs import RunContext, RunSource
from queues.layouts.shared.polled_runs import LookTimer
from queues.model.change import Command
from queues.model.queue import Queue
from queues.model.run import RunBatch, RunCount, RunCoverage, RunFigures, RunGap

FIRST_PAGE, SMALLEST_PAGE, LARGEST_PAGE, PAGE_BYTES = 200, 10, 2000, 2_000_000
EVENTS_AT_ONCE, QUEUES_AT_ONCE = 10_000, 100
STREAMS_IN_A_COMMAND = 500
USUAL_LENGTH = 10_000
"""BullMQ trims the events to about so many, unless its options give another number."""
_START = b"0-0"
_COVERED = RunCoverage(arrivals=True)

Event = tuple[bytes, list[bytes]]


@dataclass
class _EventStream:
    queue: Queue
    counted: bytes
    """The id of the last event that has been counted."""
    read: bytes = _START
    """A new source reads the counted events again, to learn the names and times of unfinished jobs."""
    page: int = FIRST_PAGE
    reader: RunReader = field(default_factory=RunReader)
    coverage: RunCoverage = _COVERED
    timer: LookTimer = field(default_factory=LookTimer)
    """Tells when to ask for its events in a command of its own."""

    @cached_property
    def key(self) -> bytes:
        return key_of(self.queue, b"events")


class BullMQRuns(RunSource):
    def __init__(self, context: RunContext) -> None:
        self._client, self._cursors = context.client, context.cursors
        self._with_data = context.settings.keep_runs > 0
        self._followed: dict[str, _EventStream] = {}
        self._jobs = OpenJobs()
        self._due: list[_EventStream] = []

    def read(self, queues: Sequence[Queue], now: float) -> RunBatch:
        batch = RunBatch()
        if not self._due:
            self._due = _with_new_events(self._client, list(map(self._follow, queues)))
        due = self._take_due()
        commands = [("XRANGE", each.key, b"(" + each.read, "+", "COUNT", each.page) for each in due]
        for followed, events in zip(due, self._client.each(commands), strict=True):
            if isinstance(events, Unreachable):
                continue
            if isinstance(events, Problem):
                followed.coverage = RunCoverage(counts=False, note=f"Its events cannot be read. {events}")
                batch.gaps.append(RunGap(followed.queue.id, _time(followed.counted), now))
                continue
            followed.coverage, timer = _COVERED, followed.timer
            timer.note_look(self._client.clock.monotonic(), is_busy=bool(events) or timer.looked_at == -inf)
            if events:
                try:
                    self._read_page(followed, events, batch)
                except Unreachable:
                    # The page has changed what is known of the jobs, so the stream is read again.
                    followed.read = _START
                    break
        batch.coverage = {id: each.coverage for id, each in self._followed.items()}
        batch.more |= bool(self._due)
        return batch

    def _follow(self, queue: Queue) -> _EventStream:
        if queue.id not in self._followed:
            self._followed[queue.id] = _EventStream(
                queue, self._cursors.get(queue.id, _START.decode()).encode()
            )
        return self._followed[queue.id]

    def _take_due(self) -> list[_EventStream]:
        """Takes the next few queues in turn, so that a batch is bounded and no queue waits for another."""
        due, room = list[_EventStream](), EVENTS_AT_ONCE
        while self._due and room > 0 and len(due) < QUEUES_AT_ONCE:
            due.append(self._due.pop(0))
            room -= due[-1].page
        return due

    def _read_page(self, followed: _EventStream, events: list[Event], batch: RunBatch) -> None:
        queue, full = followed.queue, len(events) >= followed.page
        if full and events[-1][1][:2] == [b"event", b"waiting"]:
            # The next event may say that this job has stalled.
            events.pop()
        gap = self._gap_before(followed, events[0][0])
        counted = _ordered(followed.counted)
        replayed, page = EventPage(self._jobs, queue.id), EventPage(self._jobs, queue.id)
        for id, fields in events:
            place = _ordered(id)
            (page if place > counted else replayed).add(place[0] / 1000, pairs(fields))
        runs = followed.reader.runs(self._client, queue, page, self._with_data)
        followed.reader.look_ahead(self._client, queue, self._jobs, len(runs), self._with_data)
        batch.runs += runs
        batch.counts += _arrivals(queue, page)
        batch.gaps += [gap] if gap else []
        if unnamed := [each.at for each in page.endings if each.job.name is None]:
            batch.gaps.append(RunGap(queue.id, unnamed[0], unnamed[-1]))
        followed.read = events[-1][0]
        if _ordered(followed.read) > counted:
            followed.counted = followed.read
            batch.cursors[queue.id] = followed.read.decode()
        size = sum(map(len, chain.from_iterable(fields for _, fields in events)))
        fitting = PAGE_BYTES * len(events) // max(size, 1)
        followed.page = max(SMALLEST_PAGE, min(LARGEST_PAGE, 4 * len(events) + FIRST_PAGE, fitting))
        batch.more |= full

    def _gap_before(self, followed: _EventStream, first: bytes) -> RunGap | None:
        """Tells whether events were trimmed before they were counted."""
        if followed.counted == _START:
            trimmed = _was_trimmed(self._client, followed)
        elif _ordered(first) <= _ordered(followed.counted):
            trimmed = False
        else:
            trimmed = not self._client.call("XRANGE", followed.key, "-", followed.counted, "COUNT", 1)
        return RunGap(followed.queue.id, _time(followed.counted), _time(first)) if trimmed else None


def _with_new_events(client: Client, queues: list[_EventStream]) -> list[_EventStream]:
    """Asks of many streams in one command. Where that cannot be done, it returns those that are due."""
    ticks = client.clock.monotonic()
    groups = [queues[at : at + STREAMS_IN_A_COMMAND] for at in range(0, len(queues), STREAMS_IN_A_COMMAND)]
    if len(queues) < 2:
        return queues
    if client.is_cluster and any(client.apart(queues[0].key, each.key) for each in queues):
        return [each for each in queues if each.timer.is_due(ticks)]
    commands: list[Command] = [
        ("XREAD", "COUNT", 1, "STREAMS", *(each.key for each in group), *(each.read for each in group))
        for group in groups
    ]
    due = []
    for group, reply in zip(groups, client.each(commands), strict=True):
        changed = None if isinstance(reply, Problem) else {key for key, _ in reply or ()}
        due += [
            each for each in group if (each.timer.is_due(ticks) if changed is None else each.key in changed)
        ]
    return due


def _was_trimmed(client: Client, followed: _EventStream) -> bool:
    """Before Redis 7 a stream does not count the entries that it has had, so its length must tell."""
    asked: list[Command] = [
        ("XINFO", "STREAM", followed.key),
        ("HGET", key_of(followed.queue, b"meta"), "opts.maxLenEvents"),
    ]
    try:
        reply, most = client.all(asked)
    except Refused:
        return True
    info: dict[bytes, Any] = pairs(reply)
    if b"entries-added" in info:
        return bool(info[b"entries-added"] > info[b"length"])
    return bool(info[b"length"] >= (number(most) or USUAL_LENGTH))


def _arrivals(queue: Queue, page: EventPage) -> list[RunCount]:
    counts = Counter((name, at // 60 * 60) for name, at in page.added)
    return [
        RunCount(queue.id, name.decode(errors="replace"), minute, RunFigures(arrived=count))
        for (name, minute), count in counts.items()
    ]


def _ordered(id: bytes) -> tuple[int, int]:
    milliseconds, _, sequence = id.partition(b"-")
    return int(milliseconds), int(sequence)


def _time(id: bytes) -> float:
    return _ordered(id)[0] / 1000
