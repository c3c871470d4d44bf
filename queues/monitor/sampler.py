"""Counting queues. All queues of a server share each round trip."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import ceil, inf
from operator import attrgetter
from typing import Any

from queues.broker.client import Client
from queues.broker.watches.base import Poll
from queues.catalog.catalog import Catalog
from queues.errors import Problem, Refused, StoreFailed, Unreachable
from queues.layouts import LAYOUTS
from queues.layouts.base import SampleContext, Sampling
from queues.layouts.shared.watches import Memory
from queues.loops import log_failure, logging_failure
from queues.model.change import Command
from queues.model.queue import DiscoveredKey, Queue, State
from queues.model.sample import QueueStats, Sample, new_revision
from queues.monitor.lengths import resized
from queues.monitor.vitals import read_info
from queues.monitor.worker_checks import WorkerCheck, with_gone_workers

IDLE_AFTER = 60
"""Seconds without a change, and with no running message, after which a queue is idle."""
LONGEST_REST = 25
"""Seconds between two looks at idle queues, at most. With the look itself, a change is seen within 30."""
READ_AFTER_A_REST = 400
"""So many idle queues are then read in full, in turn. Of the others only the lengths are read."""
SETTLES_AFTER = 900
"""Seconds after a change in which rates fall back, dead letters stop being new and heartbeats run out."""
READ_AT_A_POLL, POLLS_FOR_ALL = 1000, 10
"""While somebody looks, a poll reads so many idle queues, or enough to read them all in so many polls."""
REMEMBERED_BYTES = 16_000_000
"""No remembered element may be larger than this divided by the number of queues that hold messages."""
_LEVELS = attrgetter("counts", "backlog", "overdue", "running", "workers", "paused", "error")


@dataclass(slots=True)
class _Watched:
    queue: Queue
    stats: QueueStats | None = None
    memory: Memory = field(default_factory=Memory)
    workers: WorkerCheck = field(default_factory=WorkerCheck)
    read_in: int = 0
    """The number of the poll that last read it in full."""
    changed_at: float = -inf
    rests_from: float = inf
    """A queue that has just been found does not rest, since nothing is known yet of how busy it is."""

    def note(self, stats: QueueStats, poll: int) -> None:
        if self.stats and self.read_in == poll:
            # What came and went was counted by this poll's first read.
            stats = replace(stats, delta=self.stats.delta, dead_delta=self.stats.dead_delta)
        self.stats, self.read_in = stats, poll

    def is_busy(self, ticks: float, now: float) -> bool:
        if self.stats is None or ticks - self.changed_at < IDLE_AFTER:
            return True
        # Time alone makes a delayed message due, which no length shows.
        due_since = self.stats.due_since
        return due_since is not None and 0 <= now - due_since < IDLE_AFTER

    def changes_with_time(self, ticks: float) -> bool:
        """Whether time alone can begin or end an alert on it, or change its rates."""
        if ticks - self.changed_at < SETTLES_AFTER:
            return True
        return bool(self.stats and (self.stats.backlog or self.stats.overdue))

    @property
    def is_shown_by_lengths(self) -> bool:
        """Whether the length of its own keys shows a message that comes to it, in any state."""
        bins = sum(map(len, self.queue.bins.values()))
        return bool(self.stats and not self.stats.error) and len(self.memory.watches) == bins


class Sampler:
    """Samples one server again and again. An idle queue that it skips keeps its stats and its revision."""

    def __init__(self, catalog: Catalog, client: Client) -> None:
        self._catalog, self._client = catalog, client
        self._watched: dict[str, _Watched] = {}
        self._revisions: dict[str, int] = {}
        self._poll, self._data_version = 0, ("", 0)
        self._resting, self._rest_began = False, -inf

    def take(
        self, last: Sample | None = None, touched: Callable[[], Iterable[str]] = tuple, *, viewed: bool = True
    ) -> Sample:
        """`touched` gives the ids of queues that have surely changed. Unless `viewed`, idle ones rest."""
        now, client, began = self._client.clock.now(), self._client, time.monotonic()
        self._poll += 1
        changed = self._update(last)
        for id in self._watched.keys() & touched():
            self._watched[id].changed_at = client.clock.monotonic()
        try:
            vitals, calls = read_info(client)
            # What a restart or a flush has done to the queues must show in the same sample.
            version = (vitals.run_id if vitals else "", calls.flushes if calls else 0)
            wanted = set(changed) if version == self._data_version else self._watched
            self._look(due := self._due(wanted, now, viewed), now)
            self._data_version = version
            with suppress(StoreFailed, Unreachable):
                if self._catalog.learn(client, self._examine(due)):
                    self._look([self._watched[id] for id in self._update(last)], now)
        except (Unreachable, Refused) as error:
            self._rest_began = -inf
            return Sample(now, last.good_at if last else None, self._queue_stats(), str(error))
        return Sample(
            now,
            now,
            self._queue_stats(),
            took=time.monotonic() - began,
            vitals=vitals,
            calls=calls,
            resting=self._resting,
            revisions=self._revisions.copy(),
        )

    def _look(self, due: Sequence[_Watched], now: float) -> None:
        holding = sum(1 for each in self._watched.values() if each.stats and each.stats.backlog)
        look = Poll(now, min(Poll(now).largest, REMEMBERED_BYTES // max(1, holding)))
        revision, ticks = new_revision(), self._client.clock.monotonic()
        for each, stats in zip(due, _read(self._client, due, look, self._poll), strict=True):
            if each.stats and _differs(each.stats, stats):
                each.changed_at = ticks
            if stats.counts.get(State.ACTIVE) or not each.read_in:
                each.rests_from = ticks + IDLE_AFTER
            each.note(stats, self._poll)
            self._revisions[stats.id] = revision

    def _update(self, last: Sample | None) -> list[str]:
        """Follows the catalog, and returns the ids of the queues that are new or described differently."""
        queues, changed = self._catalog.queues(self._client), []
        for queue in queues:
            if (known := self._watched.get(queue.id)) is None:
                before = last.by_id.get(queue.id) if last else None
                found = WorkerCheck(before.gone, before.stranded) if before else WorkerCheck()
                self._watched[queue.id] = _Watched(queue, before, workers=found)
                changed.append(queue.id)
            elif known.queue is not queue:
                if known.queue != queue:
                    changed.append(queue.id)
                known.queue = queue
        if changed or len(queues) != len(self._watched):
            self._watched = {queue.id: self._watched[queue.id] for queue in queues}
            self._revisions = {id: each for id, each in self._revisions.items() if id in self._watched}
        return changed

    def _due(self, wanted: Collection[str], now: float, viewed: bool) -> list[_Watched]:
        ticks = self._client.clock.monotonic()
        busy: list[_Watched] = []
        in_turn: list[_Watched] = []
        resting: list[_Watched] = []
        for id, each in self._watched.items():
            if id in wanted or each.is_busy(ticks, now):
                busy.append(each)
            else:
                (in_turn if viewed or ticks < each.rests_from else resting).append(each)
        first, waiting = _next_in_turn(in_turn, max(READ_AT_A_POLL, ceil(len(in_turn) / POLLS_FOR_ALL)))
        rest_has_ended = ticks + self._catalog.settings.poll - self._rest_began > LONGEST_REST
        viewer_has_come, self._resting = viewed and self._resting, bool(resting) and not rest_has_ended
        if not (rest_has_ended or viewer_has_come):
            return busy + first
        self._rest_began = ticks
        rested, unread = _next_after_a_rest(resting, ticks)
        return busy + first + rested + self._maybe_changed(waiting + unread)

    def _maybe_changed(self, idle: list[_Watched]) -> list[_Watched]:
        shown = {each.queue.id: each.memory.watches for each in idle if each.is_shown_by_lengths}
        changed = resized(self._client, {id: [watch for _, watch in own] for id, own in shown.items()})
        return [each for each in idle if each.queue.id in changed or each.queue.id not in shown]

    def _examine(self, looked_at: Sequence[_Watched]) -> list[DiscoveredKey]:
        """Examines the keys of queues that failed or just appeared, whose type may not be as assumed."""
        doubtful = [each.queue for each in looked_at if each.stats and _doubt(each.queue, each.stats)]
        found: list[DiscoveredKey] = []
        for layout in LAYOUTS.values() if doubtful else ():
            with logging_failure(f"examining the {layout.name} queues"):
                found += layout.examine(
                    self._client, [each for each in doubtful if each.layout == layout.name]
                )
        return found

    def _queue_stats(self) -> tuple[QueueStats, ...]:
        return tuple(each.stats or QueueStats.of(each.queue) for each in self._watched.values())


def read_queue(client: Client, queue: Queue) -> QueueStats:
    """Reads one queue's stats once, with nothing remembered from earlier polls."""
    return _read(client, [_Watched(queue)], Poll(client.clock.now()), 0)[0]


def _next_in_turn(idle: list[_Watched], most: int) -> tuple[list[_Watched], list[_Watched]]:
    """Splits the queues into those that were read longest ago, and the others."""
    if len(idle) > most:
        idle = sorted(idle, key=attrgetter("read_in"))
    return idle[:most], idle[most:]


def _next_after_a_rest(resting: list[_Watched], ticks: float) -> tuple[list[_Watched], list[_Watched]]:
    """Splits the queues likewise, but keeps half of the turns for those that change with time."""
    changing: list[_Watched] = []
    settled: list[_Watched] = []
    for each in resting:
        (changing if each.changes_with_time(ticks) else settled).append(each)
    first, later = _next_in_turn(changing, READ_AFTER_A_REST // 2)
    others, unread = _next_in_turn(later + settled, READ_AFTER_A_REST - len(first))
    return first + others, unread


def _read(client: Client, watched: Sequence[_Watched], look: Poll, poll: int) -> list[QueueStats]:
    counted = zip(watched, _count(client, watched, look), strict=True)
    queues = [(each.queue, stats, each.workers) for each, stats in counted]
    return with_gone_workers(client, queues, poll, look.now)


def _count(client: Client, watched: Sequence[_Watched], look: Poll) -> list[QueueStats]:
    queues = [each.queue for each in watched]
    shared = {name: _prefetch(client, name, queues, look.now) for name in {queue.layout for queue in queues}}
    samplings = [_sampling(each, look, shared[each.queue.layout]) for each in watched]
    queue_stats: dict[int, QueueStats] = {}
    asked: list[tuple[int, int, int]] = [(at, 0, 0) for at in range(len(queues))]
    replies: list[Any] | None = None
    while asked:
        commands: list[Command] = []
        answered, asked = asked, []
        for at, first, end in answered:
            try:
                more = next(samplings[at]) if replies is None else samplings[at].send(replies[first:end])
            except StopIteration as done:
                queue_stats[at] = done.value
            except Exception as error:
                problem = _logged(f"sampling {queues[at].name!r}", error)
                queue_stats[at] = QueueStats.of(queues[at], error=str(problem))
            else:
                asked.append((at, len(commands), len(commands) + len(more)))
                commands += more
        replies = client.each(commands)
    for each in watched:
        each.memory.forget_bodies()
    return [queue_stats[at] for at in range(len(queues))]


def _sampling(watched: _Watched, look: Poll, prefetched: Any) -> Sampling:
    if isinstance(prefetched, Problem):
        return _failed(watched.queue, prefetched)
    context = SampleContext(look, watched.stats, watched.memory, prefetched)
    return LAYOUTS[watched.queue.layout].sample(watched.queue, context)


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
    return QueueStats.of(queue, error=str(problem))


def _doubt(queue: Queue, stats: QueueStats) -> bool:
    return bool(stats.error or (not queue.seen and stats.counts.get(queue.home)))


def _differs(before: QueueStats, now: QueueStats) -> bool:
    delta, dead_delta = now.delta, now.dead_delta
    if (delta and (delta.arrived or delta.left or delta.rescored)) or (dead_delta and dead_delta.arrived):
        return True
    return _LEVELS(now) != _LEVELS(before)
