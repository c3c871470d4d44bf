"""Delayed jobs: a list for each second, which all queues share, and a sorted set of those seconds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from math import inf

from queues.broker.client import Client
from queues.errors import Invalid
from queues.layouts.resque.jobs import owner_of_delayed
from queues.layouts.shared.counters.lists import BLOCK, ListCounter
from queues.layouts.shared.counters.zsets import ZsetCounter
from queues.layouts.shared.documents import rewritten

SCHEDULE = b"delayed_queue_schedule"
BUDGET = 10_000
"""Seconds whose lists one poll may measure."""


class ScheduleCounter(ZsetCounter):
    """Counts the sorted set of seconds, in which each member stands for the jobs of its list."""

    def __init__(self, prefix: bytes) -> None:
        super().__init__(prefix + SCHEDULE, self._owners_of_seconds, BUDGET)
        self._prefix = prefix
        self._short: dict[int, tuple[int, Counter[bytes]]] = {}
        """The length and the counts of each short list, which is read again only when its length changes."""
        self._long: dict[int, ListCounter] = {}
        self._unfinished: set[int] = set()
        """The long lists that have not yet been read to their end."""

    def _refresh(self, client: Client) -> bool:
        more = super()._refresh(client)
        # The scheduler takes from the start, so the lists before the first second have gone.
        first = min((second for block in self._blocks for second in block.lowest.values()), default=inf)
        if self._complete:
            self._short = {second: each for second, each in self._short.items() if second >= first}
            self._long = {second: each for second, each in self._long.items() if second >= first}
        if self._unfinished:
            lengths = _lengths(client, self._prefix, seconds := list(self._unfinished))
            self._unfinished = set(compress(seconds, lengths))
            self._complete = self._complete and not self._unfinished
        return more

    def _owners_of_seconds(
        self, client: Client, key: bytes, members: Sequence[bytes]
    ) -> list[Counter[bytes]]:
        seconds = [int(member) for member in members if _is_a_second(member)]
        owners, changed = {}, []
        for second, length in zip(seconds, _lengths(client, self._prefix, seconds), strict=True):
            self._unfinished.discard(second)
            if length > BLOCK:
                owners[second] = self._count_long(client, second)
            elif second in self._short and self._short[second][0] == length:
                owners[second] = self._short[second][1]
            else:
                changed.append((second, 0, length))
        for second, jobs in _read(client, self._prefix, changed):
            owners[second] = Counter(filter(None, map(owner_of_delayed, jobs)))
            self._short[second] = len(jobs), owners[second]
        return [owners[int(member)] if _is_a_second(member) else Counter() for member in members]

    def _count_long(self, client: Client, second: int) -> Counter[bytes]:
        if second not in self._long:
            self._long[second] = ListCounter(_key(self._prefix, second), _owners_of_jobs)
        counted = self._long[second].count(client)
        if not counted.complete:
            self._unfinished.add(second)
        return counted.counts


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
