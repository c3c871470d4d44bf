"""Reading a sorted set between two points of its order, which other writers cannot shift."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf, isnan

from queues.broker.readers.base import Page, Reader
from queues.broker.readers.spans import BATCH, Bound, ZsetSpan, fitting, next_size
from queues.errors import Invalid
from queues.model.message import Entry, Ref


class ZsetReader(Reader[ZsetSpan]):
    LENGTH = "ZCARD"
    SPAN = ZsetSpan

    def open(self, *, skip: int = 0) -> ZsetSpan | None:
        length, size = self.measure()
        if length <= skip:
            return None
        # The ranks count from the tail, since consumers may have taken more by now.
        first, final = (-skip - 2, min(-skip, -1)) if self.from_left else (max(0, skip - 1), skip + 1)
        around = self._ranks(first, final)
        if len(around) <= min(skip, 1):
            return None
        last = around[-1 - min(skip, 1) if self.from_left else min(skip, 1)]
        length = max(last.length, skip + 1)
        score = last.score or "0"
        if self.from_left:
            high = _between(last, around[-1]) if skip and around[-1] is not last else Bound(score, None)
            return ZsetSpan(length - skip, size, Bound("-inf", b""), high, mean=size)
        low = _between(around[0], last) if skip and around[0] is not last else Bound(score, b"")
        return ZsetSpan(length - skip, size, low, Bound("inf", None), mean=size)

    def read(self, span: ZsetSpan, count: int = BATCH, *, backward: bool = False) -> Page[ZsetSpan]:
        rising = self.from_left != backward
        wanted = min(fitting(span.size, count), span.count)
        found = self._from(span.low if rising else span.high, span.rank, wanted + 1, rising)
        # They are in order, and all beyond the near point, so only their end needs finding.
        far = span.high if rising else span.low
        inside = found[: bisect_left(found, True, key=lambda entry: is_before(entry, far) != rising)]
        size = next_size(span, [entry.value for entry in inside])

        def rest(visited: int, removed: int) -> ZsetSpan | None:
            if visited >= min(span.count, len(inside)):
                return None
            if not visited:
                return span
            last, following = inside[visited - 1], inside[visited]
            left = replace(span, count=span.count - visited, size=size)
            if rising:
                return replace(left, low=_between(last, following), rank=max(0, following.index - removed))
            return replace(left, high=_between(following, last), rank=last.index)

        def through(origin: ZsetSpan, count: int, picks: Sequence[int]) -> ZsetSpan:
            origin, pair = replace(origin, count=count), inside[picks[-1] : picks[-1] + 2]
            if len(pair) < 2:
                return origin
            return (
                replace(origin, high=_between(*pair))
                if rising
                else replace(origin, low=_between(*pair[::-1]))
            )

        return Page([entry.value for entry in inside[:wanted]], inside.__getitem__, rest, through)

    def covers(self, span: ZsetSpan) -> bool:
        """Whether nothing in the set lies outside the span."""
        length: int = self.client.call("ZCARD", self.bin.key)
        return self._rank(span.high) - self._rank(span.low) == length

    def _guesses(self, refs: Sequence[Ref]) -> Iterable[Entry]:
        _, size = self.measure()
        scores = sorted({ref.score for ref in refs if ref.score}, key=float)
        while scores:
            # One page shows all the refs that lie close together.
            span = ZsetSpan(fitting(size), size, Bound(scores[0], b""), Bound(scores[-1], None))
            entries = self.read(span, backward=not self.from_left).entries
            yield from entries
            reached = float(entries[-1].score or 0) if entries else inf
            scores = [score for score in scores[1:] if float(score) >= reached]

    def _from(self, bound: Bound, rank: int, count: int, rising: bool) -> list[Entry]:
        """Reads `count` entries past a point, and one before it to confirm the position."""
        slack = 1
        for _ in range(20):
            if rising:
                entries = self._ranks(max(0, rank - slack), rank + count + slack)
                beyond = entries[_cut(entries, bound) :]
                proven = len(beyond) < len(entries) or rank <= slack
                complete = bool(entries) and entries[-1].index == entries[-1].length - 1
            else:
                entries = self._ranks(max(0, rank - count - slack), rank + slack)
                beyond = entries[: _cut(entries, bound)][::-1]
                proven = (
                    len(beyond) < len(entries) or not entries or entries[-1].index == entries[-1].length - 1
                )
                complete = rank <= count + slack
            if not entries and rank <= slack:
                return []
            if entries and proven and (len(beyond) >= count or complete):
                return beyond[:count]
            rank, slack = self._rank(bound), min(slack * 4, BATCH)
        raise self._too_busy()

    def _rank(self, bound: Bound) -> int:
        """How many members come before a point. Among equal scores, found by bisection."""
        _score(bound)
        low, high = self.client.all(
            [("ZCOUNT", self.bin.key, "-inf", limit) for limit in (f"({bound.score}", bound.score)]
        )
        if not bound.member:
            return int(high if bound.member is None else low)
        while low < high:
            middle = (low + high) // 2
            if any(is_before(entry, bound) for entry in self._ranks(middle, middle)):
                low = middle + 1
            else:
                high = middle
        return int(low)

    def _ranks(self, first: int, last: int) -> list[Entry]:
        length, flat = self.client.all(
            [("ZCARD", self.bin.key), ("ZRANGE", self.bin.key, first, last, "WITHSCORES")]
        )
        first = max(0, length + first) if first < 0 else first
        return [
            Entry(flat[at], first + at // 2, length, flat[at + 1].decode()) for at in range(0, len(flat), 2)
        ]


def _score(bound: Bound) -> float:
    try:
        if not isnan(score := float(bound.score)):
            return score
    except ValueError:
        pass
    raise Invalid("The cursor is not one that qdeck gave out.")


def is_before(entry: Entry, bound: Bound) -> bool:
    score, limit = float(entry.score or 0), _score(bound)
    return score < limit or (score == limit and (bound.member is None or entry.value < bound.member))


def _cut(entries: Sequence[Entry], bound: Bound) -> int:
    """How many of some ascending entries come before a point."""
    return bisect_left(entries, True, key=lambda entry: not is_before(entry, bound))


def _between(lower: Entry, upper: Entry) -> Bound:
    """A point between two neighbours, with no more of a member than it takes to tell them apart."""
    if float(lower.score or 0) != float(upper.score or 0):
        return Bound(upper.score or "0", b"")
    length = bisect_right(range(len(upper.value)), lower.value, key=lambda length: upper.value[:length])
    return Bound(upper.score or "0", upper.value[:length])
