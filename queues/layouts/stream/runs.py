"""A stream's runs: each reading of an entry by a group, with how long the entry had waited.

Redis keeps the time of a reading only while the entry is pending. Otherwise it lies between two looks,
and the earlier one is taken, so that a wait is never overstated.
"""

from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

from queues.broker.readers.spans import fitting
from queues.broker.readers.streams import ConsumerGroup, order, parse_groups
from queues.errors import Refused
from queues.layouts.runs import RunContext
from queues.layouts.shared.polled_runs import (
    LONGEST_ABSENCE,
    LookTimer,
    PolledSource,
    redis_time,
    unreadable,
)
from queues.layouts.stream.sampling import MOST_GROUPS
from queues.model.change import Command
from queues.model.histogram import Histogram
from queues.model.keys import digest
from queues.model.queue import Queue, State
from queues.model.run import NO_TYPE, RunBatch, RunCount, RunCoverage, RunFigures, RunGap
from queues.model.times import SECONDS_RANGE

SAMPLED, MOST_COUNTED = 200, 2000
"""The most entries that are read at one look: where Redis counts a group's reads, and where it does not."""
GROUPS_AT_ONCE = 10
_STEPS = 20

COVERAGE = RunCoverage(
    outcomes=False,
    types=False,
    single_runs=False,
    note="A run is a group's reading of an entry; a stream records no outcome or run time. A wait may be "
    "too short by 2 seconds, or by 10 after a quiet minute, so one shorter than that may show as 0.",
)
_NO_GROUPS = RunCoverage(counts=False, note="No consumer group reads it, so Redis does not record who has.")


class _GroupAdvance(NamedTuple):
    """What a group has read since the last look."""

    queue: Queue
    group: ConsumerGroup
    after: bytes
    reads: int | None
    seconds: float


class StreamSource(PolledSource):
    def __init__(self, context: RunContext) -> None:
        super().__init__(context)
        self._started_from = self.looked_at or 0
        self._timers: dict[str, LookTimer] = {}
        """By queue id."""

    def fill(self, batch: RunBatch, queues: Sequence[Queue], now: float) -> None:
        ticks = self.client.clock.monotonic()
        timers = self._timers = {queue.id: self._timers.get(queue.id) or LookTimer() for queue in queues}
        due = [queue for queue in queues if timers[queue.id].is_due(ticks)]
        replies = self.client.each([("XINFO", "GROUPS", _key(queue)) for queue in due])
        coverage = batch.coverage = {}
        advances: list[_GroupAdvance] = []
        for queue, reply in zip(due, replies, strict=True):
            try:
                groups = parse_groups(reply)
            except Refused as problem:
                coverage[queue.id] = unreadable(problem)
                continue
            coverage[queue.id] = COVERAGE if groups else _NO_GROUPS
            last = timers[queue.id].looked_at
            seconds = now - self._started_from if last == -inf else ticks - last
            advances += self._advances(batch, queue, groups, seconds, now)
        for at in range(0, len(advances), GROUPS_AT_ONCE):
            self._count(batch, advances[at : at + GROUPS_AT_ONCE], now)
        for queue in due:
            timers[queue.id].note_look(ticks, is_busy=queue.id in batch.cursors)
        for name in set(self.cursor_names("")) - timers.keys():
            self.move(batch, name, None)

    def _advances(
        self, batch: RunBatch, queue: Queue, groups: list[ConsumerGroup], seconds: float, now: float
    ) -> list[_GroupAdvance]:
        """A stream's cursor has each group's last id, and its count of reads."""
        followed = {digest(each.name): each for each in sorted(groups, key=lambda g: g.name)[:MOST_GROUPS]}
        before, advances = self.cursor(queue.id) or {}, []
        cursor = {name: (group.delivered.decode(), group.read) for name, group in followed.items()}
        self.move(batch, queue.id, cursor or None)
        for name, group in followed.items():
            if name not in before or order(after := before[name][0].encode()) >= order(group.delivered):
                continue
            # A group that has read nothing has no count yet, and its first includes what it never got.
            read = before[name][1]
            reads = group.read - read if read is not None and group.read and group.read > read else None
            advances.append(_GroupAdvance(queue, group, after, reads, max(seconds, 0)))
        if advances and (seconds > LONGEST_ABSENCE or len(groups) > MOST_GROUPS):
            batch.gaps.append(RunGap(queue.id, now - seconds, now))
        return advances if seconds <= LONGEST_ABSENCE else []

    def _count(self, batch: RunBatch, advances: list[_GroupAdvance], now: float) -> None:
        keys = [_key(each.queue) for each in advances]
        sizes = self.client.each([each for key in keys for each in (("MEMORY", "USAGE", key), ("XLEN", key))])
        sizes = [size if isinstance(size, int) else 0 for size in sizes]
        asked: list[Command] = []
        for each, key, size, length in zip(advances, keys, sizes[::2], sizes[1::2], strict=True):
            most = fitting(size // max(length, 1), SAMPLED if each.reads else MOST_COUNTED)
            span = (b"(" + each.after, each.group.delivered)
            asked += [("XRANGE", key, *span, "COUNT", most), ("XPENDING", key, each.group.name, *span, most)]
        clock = redis_time(self.client, keys[0])
        replies = [reply if isinstance(reply, list) else [] for reply in self.client.each(asked)]
        for each, entries, pending in zip(advances, replies[::2], replies[1::2], strict=True):
            ids = [id for id, _ in entries]
            reads = max(each.reads or 0, len(ids))
            if not each.reads and ids[-1:] != [each.group.delivered]:
                batch.gaps.append(RunGap(each.queue.id, now - each.seconds, now))
            if reads:
                figures = RunFigures(unknown=reads, wait=_waits(each, ids, pending, reads, clock))
                batch.counts.append(RunCount(each.queue.id, NO_TYPE, now, figures))


def _key(queue: Queue) -> bytes:
    return queue.bins[State.DONE][0].key


def _waits(
    advance: _GroupAdvance, ids: list[bytes], pending: list[Any], reads: int, clock: float
) -> Histogram:
    """Entries that were not read are taken to have been added evenly, up to the group's last one."""
    waits, last_look, newest = Histogram(), clock - advance.seconds, _added_at(advance.group.delivered)
    if not SECONDS_RANGE[0] < newest < clock + LONGEST_ABSENCE:
        # The application chooses its ids, and they are not times.
        return waits
    delivered = {id: clock - idle / 1000 for id, _, idle, deliveries in pending if deliveries == 1}
    for id in ids:
        waits.add(max(0, delivered.get(id, last_look) - _added_at(id)))
    rest, oldest = reads - len(ids), _added_at(ids[-1]) if ids else newest
    for step in range(_STEPS):
        if share := rest * (step + 1) // _STEPS - rest * step // _STEPS:
            waits.add(max(0, last_look - oldest - (newest - oldest) * (step + 1) / _STEPS), share)
    return waits


def _added_at(id: bytes) -> float:
    return order(id)[0] / 1000
