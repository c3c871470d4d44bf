"""Delayed jobs: a list for each second, which all queues share, and a sorted set of those seconds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from threading import Lock

from queues.broker.client import Client
from queues.errors import Invalid
from queues.layouts.resque.jobs import owner_of_delayed
from queues.layouts.shared.counters.base import OwnerCounts
from queues.layouts.shared.counters.lists import BLOCK, ListCounter
from queues.layouts.shared.documents import rewritten

SCHEDULE = b"delayed_queue_schedule"
STEP = 250
"""Seconds whose lists one step measures. A poll takes a step at the start, and one further along."""
FIRST_STEPS = 40
"""Until all have been read once, a poll takes so many."""


class ScheduleCounter:
    """Counts each queue's delayed jobs. Threads may share it.

    A job that joins a second changes nothing in the sorted set, so the lists themselves are measured in turn.
    A list is read again only when its length has changed.
    """

    def __init__(self, prefix: bytes) -> None:
        self._prefix, self._lock = prefix, Lock()
        self._lists: dict[int, tuple[int, Counter[bytes]]] = {}
        """The length and the counts of each second's list."""
        self._long: dict[int, ListCounter] = {}
        self._unfinished: set[int] = set()
        """The long lists that have not yet been read to their end."""
        self._counts: Counter[bytes] = Counter()
        self._passed = False
        self._earliest: dict[bytes, int] = {}
        """Each queue's first second, as of the last complete pass."""
        self._pass = _SchedulePass()

    def count(self, client: Client) -> OwnerCounts:
        with self._lock:
            soonest, following = _seconds(client, self._prefix, 0, STEP)
            # The scheduler takes from the start, so that is where lists go.
            early = {second for second in self._lists if following is None or second < following}
            self._forget(early - set(soonest))
            self._measure(client, soonest)
            self._go_on(client, following)
            earliest = {stem: second for stem, second in self._earliest.items() if second in self._lists}
            earliest |= {stem: second for second in reversed(soonest) for stem in self._owners(second)}
            complete = self._passed and not self._unfinished
            return OwnerCounts(self._counts.copy(), complete, Counter(), dict(earliest))

    def _go_on(self, client: Client, following: int | None) -> None:
        """Measures the pass's next seconds. `following` is the first second after the soonest, if any."""
        for _ in range(1 if self._passed else FIRST_STEPS):
            if following is not None:
                seconds, self._pass.next = _seconds(client, self._prefix, self._pass.next or following, STEP)
                self._measure(client, seconds)
            if following is None or self._pass.next is None:
                self._forget(self._lists.keys() - self._pass.seen)
                self._earliest, self._pass, self._passed = self._pass.earliest, _SchedulePass(), True
                return

    def _owners(self, second: int) -> Counter[bytes]:
        return self._lists[second][1] if second in self._lists else Counter()

    def _forget(self, seconds: set[int]) -> None:
        for second in seconds:
            self._counts -= self._lists.pop(second)[1]
            self._long.pop(second, None)
            self._unfinished.discard(second)

    def _measure(self, client: Client, seconds: Sequence[int]) -> None:
        short = []
        for second, length in zip(seconds, _lengths(client, self._prefix, seconds), strict=True):
            if second in self._lists and self._lists[second][0] == length and second not in self._unfinished:
                continue
            self._unfinished.discard(second)
            if length > BLOCK:
                self._note(second, length, self._count_long(client, second))
            else:
                self._long.pop(second, None)
                short.append((second, 0, length))
        for second, jobs in _read(client, self._prefix, short):
            self._note(second, len(jobs), Counter(filter(None, map(owner_of_delayed, jobs))))
        self._pass.seen.update(seconds)
        for second in seconds:
            for stem in self._owners(second):
                self._pass.earliest.setdefault(stem, second)

    def _count_long(self, client: Client, second: int) -> Counter[bytes]:
        if second not in self._long:
            self._long[second] = ListCounter(_key(self._prefix, second), _owners_of_jobs)
        counted = self._long[second].count(client)
        if not counted.complete:
            self._unfinished.add(second)
        return counted.counts

    def _note(self, second: int, length: int, owners: Counter[bytes]) -> None:
        self._counts -= self._owners(second)
        self._counts += owners
        self._lists[second] = length, owners


@dataclass
class _SchedulePass:
    """One pass over all the seconds, which may take many polls."""

    next: int | None = None
    seen: set[int] = field(default_factory=set)
    earliest: dict[bytes, int] = field(default_factory=dict)


def _owners_of_jobs(client: Client, jobs: Sequence[bytes]) -> list[bytes | None]:
    return list(map(owner_of_delayed, jobs))


def _is_a_second(member: bytes) -> bool:
    return member.isdigit() and len(member) <= 18


def first_job(client: Client, prefix: bytes) -> bytes | None:
    seconds, _ = _seconds(client, prefix, 0, 1)
    return client.call("LINDEX", _key(prefix, seconds[0]), 0) if seconds else None


def delayed_jobs(client: Client, prefix: bytes, stem: bytes, cursor: str) -> tuple[list[bytes], str | None]:
    """Returns a page of one queue's jobs, with their times. The cursor is a second and a list index."""
    if not (place := re.fullmatch(r"([0-9]{1,18}):([0-9]{1,12})", cursor or "0:0")):
        raise Invalid("The cursor is not one that qdeck gave out.")
    seconds, following = _seconds(client, prefix, int(place[1]), BLOCK)
    slices, room, after = [], BLOCK, None if following is None else f"{following}:0"
    for second, length in zip(seconds, _lengths(client, prefix, seconds), strict=True):
        start = int(place[2]) if second == int(place[1]) else 0
        count = max(0, min(room, length - start))
        slices.append((second, start, count))
        room -= count
        if start + count < length:
            after = f"{second}:{start + count}"
            break
    pages = _read(client, prefix, slices)
    own = ((second, job) for second, jobs in pages for job in jobs if owner_of_delayed(job) == stem)
    return [rewritten(job, {"due_at": second}) for second, job in own], after


def _key(prefix: bytes, second: int) -> bytes:
    return b"%bdelayed:%d" % (prefix, second)


def _seconds(client: Client, prefix: bytes, first: int, count: int) -> tuple[list[int], int | None]:
    """Returns up to `count` seconds from `first` on, and the second that follows them."""
    key = prefix + SCHEDULE
    rank = client.call("ZCOUNT", key, "-inf", f"({first}") if first else 0
    members = client.call("ZRANGE", key, rank, rank + count)
    seconds = [int(member) for member in members if _is_a_second(member)]
    if len(members) <= count or not seconds:
        return seconds, None
    return seconds[:-1], seconds[-1]


def _lengths(client: Client, prefix: bytes, seconds: Sequence[int]) -> list[int]:
    return client.all([("LLEN", _key(prefix, second)) for second in seconds])


def _read(
    client: Client, prefix: bytes, slices: Sequence[tuple[int, int, int]]
) -> Iterator[tuple[int, list[bytes]]]:
    """Each slice is a second, a start and a count. About a block of jobs is read at a time."""
    some, jobs = [], 0
    for at, (second, start, count) in enumerate(slices, 1):
        if count:
            some.append((second, ("LRANGE", _key(prefix, second), start, start + count - 1)))
        else:
            yield second, []
        jobs += count
        if jobs >= BLOCK or at == len(slices):
            replies = client.all([command for _, command in some])
            yield from zip((second for second, _ in some), replies, strict=True)
            some, jobs = [], 0
