"""Celery's workers as their heartbeats show them, and the runs of which nothing else tells."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf
from typing import Any, NamedTuple

from queues.layouts.celery.events import (
    MALFORMED,
    OUT_OF_ORDER,
    TOO_MANY,
    UnusableEvent,
    name_in,
    number,
    text,
)

MOST_WORKERS = 2000
GONE_AFTER, FORGET_AFTER = 90, 900
"""Seconds of silence. A worker that is known only by its answers gives one each minute."""
SETTLE = 10
"""Seconds for which a heartbeat's count waits for the results and events of the same runs."""
_LATE = 5
"""Seconds by which an event may follow the heartbeat that counts its run, or a result precede it."""
_MOST_COUNTED, _MOST_IN_A_BEAT, _MOST_BEATS = 200_000, 10_000_000, 50_000


@dataclass(slots=True)
class HeardWorker:
    prefix: bytes
    name: str
    heard_at: float
    started_at: float = -inf
    """When it announced its start, if that was heard."""
    interval: float = 2
    active: int = 0
    processed: int = 0
    finished: int | None = None
    """How many tasks it had ended at its last heartbeat, if the next can be compared with that."""
    settled_at: float = inf
    """The time of the last heartbeat whose runs are all reported."""
    stopped: bool = False
    software: str = ""
    queues: frozenset[bytes] | None = None
    asked: int = 0
    events_from: float = inf
    events_until: float = -inf
    """The latest time in which it has sent task events with no long pause."""

    pid: float | None = None
    beats: bool = False
    beats_while_busy: bool = False
    """It has, so its pool is not solo."""
    online_stamp: float = -inf
    beat_stamp: float = -inf
    """The times of its start and of its last heartbeat, by its own clock."""
    gone: bool = False
    disconnected: bool = False
    """It has stopped in order, and its connections were seen to close."""

    def is_silent(self, now: float) -> bool:
        return now - self.heard_at > self.usual_silence

    @property
    def usual_silence(self) -> float:
        """For so many seconds after a sign of life, it is surely up."""
        return max(SETTLE, 3 * self.interval) if self.beats else GONE_AFTER

    def note_events(self, at: float) -> None:
        if at - self.events_until > GONE_AFTER:
            self.events_from = at
        self.events_until = at

    def is_alive(self, now: float) -> bool:
        return not self.stopped and now - self.heard_at <= max(GONE_AFTER, 3 * self.interval)


class Beat(NamedTuple):
    at: float
    worker: HeardWorker
    runs: int


class Workers:
    """A heartbeat counts all of a worker's runs. Those that results or events have told are taken off."""

    def __init__(self, now: float) -> None:
        self.listening_since = self.changed_at = now
        """Since when nothing has been missed, and when a worker last came or stopped."""
        self._replaced: deque[HeardWorker] = deque(maxlen=MOST_WORKERS)
        """Those that died, and whose successor has the same name and process id, as in a container."""
        self._by_name: dict[tuple[bytes, str], dict[float | None, HeardWorker]] = {}
        """Processes may share a name, so each has its own counts, by its process id."""
        self._size = 0
        self._beats: deque[Beat] = deque(maxlen=_MOST_BEATS)
        self._counted: dict[str | None, deque[float]] = defaultdict(lambda: deque(maxlen=_MOST_COUNTED))
        """When each run ended that is counted already, by its worker's name if that is known."""
        self._comparable_from = inf

    def __iter__(self) -> Iterator[HeardWorker]:
        return (each for own in self._by_name.values() for each in own.values())

    def alive(self, now: float) -> list[HeardWorker]:
        return [each for each in self if each.is_alive(now)]

    def any_counts(self, now: float) -> bool:
        """Tells whether any worker's heartbeats count its runs."""
        return any(each.finished is not None and now - each.heard_at < GONE_AFTER for each in self)

    def named(self, prefix: bytes, name: str) -> list[HeardWorker]:
        return list(self._by_name.get((prefix, name), {}).values())

    @property
    def unsettled_since(self) -> float:
        return next((each.at - each.worker.interval for each in self._beats if each.runs), inf)

    def hear(self, prefix: bytes, event: dict[str, Any], at: float) -> bool:
        """Takes a worker's event. Tells whether it shows runs that could not be counted."""
        processed, active = number(event.get("processed", 0)), number(event.get("active", 0))
        if processed is None or active is None or min(processed, active) < 0:
            raise UnusableEvent(MALFORMED)
        worker = self._worker(prefix, name_in(event, "hostname"), number(event.get("pid")), at)
        if event["type"] == "worker-online" and processed < worker.processed and not worker.stopped:
            if worker.heard_at >= self.listening_since:
                self._replaced.append(replace(worker, gone=True))
            worker.beats_while_busy = False
        if event["type"] != "worker-heartbeat" or not worker.beats:
            self.changed_at = at
        worker.heard_at, worker.stopped = at, event["type"] == "worker-offline"
        worker.gone = worker.disconnected = False
        if "processed" not in event:
            # A heartbeat that remote control has asked for has no counts.
            return False
        worker.beats, worker.beat_stamp = True, number(event.get("timestamp")) or at
        worker.beats_while_busy |= active > 0
        if event["type"] == "worker-online":
            worker.started_at, worker.queues, worker.asked = at, None, 0
            # A worker that has only connected again may still be running tasks.
            worker.online_stamp = worker.online_stamp if active else worker.beat_stamp
            if processed < worker.processed:
                worker.finished = None
        elif processed < worker.processed and worker.finished is not None:
            raise UnusableEvent(OUT_OF_ORDER)
        worker.processed, worker.active = int(processed), int(active)
        worker.interval = min(max(number(event.get("freq")) or 2, 0), FORGET_AFTER / 3)
        worker.software = f"Celery {text(event.get('sw_ver'), 40) or ''}".strip()
        return self._count(worker, max(0, worker.processed - worker.active), at)

    def note_task(self, prefix: bytes, event: dict[str, Any], change: int) -> None:
        """Takes a task's start or end into the count of running tasks, unless a heartbeat already has it."""
        own = [each for each in self.named(prefix, str(event.get("hostname"))) if not each.gone]
        worker = max(own, key=lambda each: each.heard_at, default=None)
        if worker and (number(event.get("timestamp")) or 0) > worker.beat_stamp:
            worker.active = max(0, worker.active + change)

    def serves(self, prefix: bytes, name: str, queues: frozenset[bytes], at: float) -> None:
        """Takes an answer on a worker's queues. It cannot be told which of two namesakes gave one."""
        known = [each for each in self.named(prefix, name) if each.is_alive(at)]
        if not known and self._size < MOST_WORKERS:
            known = [self._worker(prefix, name, None, at)]
        for worker in known:
            worker.queues = queues if len(known) == 1 else queues | (worker.queues or frozenset())
            if not worker.beats:
                worker.heard_at = at

    def counted(self, name: str | None, heard_at: float, ended_at: float) -> None:
        """Notes a run that a result or an event has told."""
        has_room = name in self._counted or len(self._counted) <= MOST_WORKERS
        if heard_at >= self._comparable_from and has_room:
            self._counted[name].append(ended_at)

    def start_again(self, at: float) -> None:
        """After an outage, a heartbeat would put all the missed runs in one minute."""
        self.listening_since = at
        for worker in self:
            worker.finished = None

    def settle(self, now: float) -> list[Beat]:
        """Returns the runs that only heartbeats have told, once nothing else is to be expected of them."""
        untold = []
        while self._beats and not 0 <= now - self._beats[0].at < SETTLE:
            at, worker, runs = self._beats.popleft()
            # The likeliest come first, or a heartbeat would take the next one's runs and leave its own.
            runs = self._take_off(runs, worker.name, at)
            runs = self._take_off(runs, None, min(at, worker.events_from))
            runs = self._take_off(runs, worker.name, at + _LATE)
            if runs := self._take_off(runs, None, at):
                untold.append(Beat(at, worker, runs))
            worker.settled_at = at
        self._forget(now)
        return untold

    def _count(self, worker: HeardWorker, finished: int, at: float) -> bool:
        before, worker.finished = worker.finished, max(finished, worker.finished or 0)
        if before is None or finished - before > _MOST_IN_A_BEAT:
            worker.settled_at, self._comparable_from = (
                min(at, worker.settled_at),
                min(at, self._comparable_from),
            )
            return finished > 0
        self._beats.append(Beat(at, worker, worker.finished - before))
        return False

    def _take_off(self, runs: int, name: str | None, until: float) -> int:
        counted = self._counted.get(name)
        while runs and counted and counted[0] <= until:
            counted.popleft()
            runs -= 1
        return runs

    def _worker(self, prefix: bytes, name: str, pid: float | None, at: float) -> HeardWorker:
        if known := self._by_name.get((prefix, name), {}).get(pid):
            return known
        if self._size >= MOST_WORKERS:
            raise UnusableEvent(TOO_MANY)
        own = self._by_name.setdefault((prefix, name), {})
        self._size += None not in own
        # One that has answered a command before its first heartbeat had no process id yet.
        own[pid] = own.pop(None) if None in own else HeardWorker(prefix, name, at)
        own[pid].pid = pid
        return own[pid]

    def _forget(self, now: float) -> None:
        """Drops workers that are long gone, and the told runs that no heartbeat will count any more."""
        settled: dict[str | None, float] = {}
        for key, own in list(self._by_name.items()):
            for pid, worker in list(own.items()):
                silence, crowded = now - worker.heard_at, self._size >= MOST_WORKERS
                if silence > FORGET_AFTER or (crowded and not worker.is_alive(now)):
                    del own[pid]
                    self._size -= 1
                elif worker.is_alive(now) and not (silence > SETTLE and _has_restarted(worker, own)):
                    for name in (worker.name, None):
                        settled[name] = min(worker.settled_at, settled.get(name, inf))
            if not own:
                del self._by_name[key]
        for name, counted in list(self._counted.items()):
            oldest = min(settled.get(name, inf), now - 2 * SETTLE) - _LATE
            while counted and counted[0] < oldest:
                counted.popleft()
            if not counted:
                del self._counted[name]

    def may_run(self, worker: HeardWorker, started_at: float | None) -> bool:
        """Tells whether a task of a worker's name may be its own, and not an earlier or later process's."""
        starts = (each.online_stamp for each in self.named(worker.prefix, worker.name) if worker.gone)
        until = min((start for start in starts if start > worker.beat_stamp), default=inf)
        return started_at is not None and worker.online_stamp <= started_at < until

    def has_restarted(self, worker: HeardWorker) -> bool:
        return _has_restarted(worker, self._by_name.get((worker.prefix, worker.name), {}))

    def listed(self, now: float) -> list[HeardWorker]:
        """Leaves out those that have stopped in order, or may have while nothing was heard."""
        replaced = [each for each in self._replaced if now - each.heard_at < FORGET_AFTER]
        return replaced + [each for each in self if each.gone or self._may_be_up(each, now)]

    def _may_be_up(self, worker: HeardWorker, now: float) -> bool:
        if worker.stopped or self.has_restarted(worker):
            return False
        return worker.is_alive(now) or (worker.beats and worker.heard_at >= self.listening_since)


def _has_restarted(worker: HeardWorker, namesakes: dict[float | None, HeardWorker]) -> bool:
    return any(other.started_at > worker.heard_at for other in namesakes.values())
