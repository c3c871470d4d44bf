"""Delayed jobs: a list for each second, which all queues share, and a sorted set of those seconds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from queues.broker.client import Client
from queues.errors import Invalid
from queues.layouts.resque.jobs import owner_of_delayed
from queues.layouts.resque.list_counts import BLOCK, ListCounts
from queues.layouts.shared.documents import rewritten

SCHEDULE = b"delayed_queue_schedule"
STEP = 250
"""Seconds whose lists one step measures. A poll takes a step at the start, and one further along."""
FIRST_STEPS = 40
"""Until all have been read once, a poll takes so many."""


class Schedule:
    """The count for each queue. A list is read again only when its length changes."""

    def __init__(self, prefix: bytes) -> None:
        self._prefix = prefix
        self._lists: dict[int, tuple[int, Counter[bytes]]] = {}
        self._long: dict[int, ListCounts] = {}
        self._next: int | None = None
        """Where the pass goes on."""
        self._seen: set[int] = set()
        self._passed = False
        self._firsts: dict[bytes, int] = {}
        self._firsts_of_pass: dict[bytes, int] = {}
        self.counts: Counter[bytes] = Counter()
        self.earliest: dict[bytes, int] = {}

    @property
    def complete(self) -> bool:
        return self._passed and all(each.complete for each in self._long.values())

    def refresh(self, client: Client) -> None:
        soonest, following = _seconds(client, self._prefix, 0, STEP)
        # The scheduler takes from the start, so that is where lists go.
        self._forget({each for each in self._lists if following is None or each < following} - set(soonest))
        self._measure(client, soonest)
        for _ in range(1 if self._passed else FIRST_STEPS):
            if following is not None:
                seconds, self._next = _seconds(client, self._prefix, self._next or following, STEP)
                self._measure(client, seconds)
            if following is None or self._next is None:
                self._end_pass()
                break
        known = {stem: second for stem, second in self._firsts.items() if second in self._lists}
        self.earliest = known | {stem: each for each in soonest[::-1] for stem in self._owners(each)}

    def _owners(self, second: int) -> Counter[bytes]:
        return self._lists[second][1] if second in self._lists else Counter()

    def _end_pass(self) -> None:
        self._forget(self._lists.keys() - self._seen)
        self._firsts, self._firsts_of_pass = self._firsts_of_pass, {}
        self._seen, self._next, self._passed = set(), None, True

    def _forget(self, seconds: set[int]) -> None:
        for second in seconds:
            self.counts -= self._lists.pop(second)[1]
            self._long.pop(second, None)

    def _measure(self, client: Client, seconds: Sequence[int]) -> None:
        short = []
        for second, length in zip(seconds, _lengths(client, self._prefix, seconds), strict=True):
            unfinished = second in self._long and not self._long[second].complete
            if second in self._lists and self._lists[second][0] == length and not unfinished:
                continue
            if length <= BLOCK:
                self._long.pop(second, None)
                short.append((second, 0, length))
                continue
            long = self._long.setdefault(second, ListCounts(_key(self._prefix, second), owner_of_delayed))
            long.refresh(client)
            self._note(second, length, long.counts)
        for second, jobs in _read(client, self._prefix, short):
            self._note(second, len(jobs), Counter(filter(None, map(owner_of_delayed, jobs))))
        self._seen.update(seconds)
        for second in seconds:
            for stem in self._owners(second):
                self._firsts_of_pass.setdefault(stem, second)

    def _note(self, second: int, length: int, owners: Counter[bytes]) -> None:
        self.counts -= self._owners(second)
        self.counts += owners
        self._lists[second] = length, owners


def first_job(client: Client, prefix: bytes) -> bytes | None:
    seconds, _ = _seconds(client, prefix, 0, 1)
    return client.call("LINDEX", _key(prefix, seconds[0]), 0) if seconds else None


def delayed_jobs(client: Client, prefix: bytes, stem: bytes, cursor: str) -> tuple[list[bytes], str | None]:
    """One queue's among the next few, each with its time. The cursor is a second and a place in its list."""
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
    """So many from one on, and the one that follows them."""
    key = prefix + SCHEDULE
    rank = client.call("ZCOUNT", key, "-inf", f"({first}") if first else 0
    members = client.call("ZRANGE", key, rank, rank + count)
    seconds = [int(member) for member in members if member.isdigit() and len(member) <= 18]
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
