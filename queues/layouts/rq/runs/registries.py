"""Finding the new members of a registry.

A registry is scored by expiry, which differs by job, so a new member may stand anywhere. The members are
remembered as hashes, by ranges of scores, and a range is listed again when its count has changed.
"""

from array import array
from collections.abc import Generator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from math import inf
from typing import Any

from queues.model.change import Command

RANGE_SIZE = 200
BLOCK = 30
"""So many ranges are first counted together."""
PAGE = 1000
LONGEST_ID = 1000
MOST_MEMBERS = 500_000
"""Only so many of the highest members are followed."""
MOST_AT_ONCE = 10_000
"""Of more new members than this, only the highest are reported."""
_ALWAYS_LISTED = 2
"""A job that runs again changes no count. Most do so at the top, or just below those kept for ever."""

Member = tuple[bytes, float]


@dataclass
class NewMembers:
    members: list[Member] = field(default_factory=list)
    is_complete: bool = True
    too_long: int = 0
    listed: int = 0
    """How many members were read to find them."""

    def add(self, member: Member) -> None:
        if len(member[0]) > LONGEST_ID:
            self.too_long += 1
        elif len(self.members) < MOST_AT_ONCE:
            self.members.append(member)
        else:
            self.is_complete = False


@dataclass
class _ScoreRange:
    lowest: float
    """It reaches up to the next range's lowest score."""
    hashes: "array[int]" = field(default_factory=lambda: array("q"))


class RegistryIndex:
    def __init__(self, key: bytes) -> None:
        self.key = key
        self._ranges = [_ScoreRange(-inf)]
        """The highest comes first."""

    def update(self) -> Generator[list[Command], list[Any], NewMembers]:
        """Yields commands, and is sent their replies, so that registries share each round trip."""
        found, ranges = NewMembers(), list[_ScoreRange]()
        totals = yield from self._totals()
        for at, (known, (rank, end)) in enumerate(zip(self._ranges, pairwise([0, *totals]), strict=True)):
            count = end - rank
            is_likely = at < _ALWAYS_LISTED and 0 < count <= PAGE
            if rank < MOST_MEMBERS and (is_likely or count != len(known.hashes)):
                ranges += yield from self._list(at, rank, count, found)
            else:
                ranges.append(known)
        self._ranges = _joined(ranges)
        return found

    def _totals(self) -> Generator[list[Command], list[Any], list[int]]:
        """Counts the members from the top down to each range's end. It skips a block that is as it was."""
        ranges, totals, start = self._ranges, dict[int, int](), 0
        blocks = [range(at, min(at + BLOCK, len(ranges))) for at in range(0, len(ranges), BLOCK)]
        ends = yield [self._count_down_to(block[-1]) for block in blocks]
        for block, end in zip(blocks, ends, strict=True):
            expected = list(accumulate((len(ranges[at].hashes) for at in block), initial=start))[1:]
            if block.start and expected[-1] == end:
                totals |= zip(block, expected, strict=True)
            totals[block[-1]] = start = end
        if unknown := [at for at in range(len(ranges)) if at not in totals]:
            totals |= zip(unknown, (yield list(map(self._count_down_to, unknown))), strict=True)
        return [totals[at] for at in range(len(ranges))]

    def _count_down_to(self, at: int) -> Command:
        return ("ZCOUNT", self.key, str(self._ranges[at].lowest), "+inf")

    def _list(
        self, at: int, rank: int, count: int, found: NewMembers
    ) -> Generator[list[Command], list[Any], list[_ScoreRange]]:
        """Lists a range that starts at a rank, notes its new members, and returns it in parts."""
        known, above = self._ranges[at], self._ranges[at - 1].lowest if at else None
        seen, parts = set(known.hashes), [_ScoreRange(inf)]
        # A page is longer than the range, in case members have arrived above it meanwhile.
        size = min(max(count, 0) + 50, PAGE)
        for first in range(rank, MOST_MEMBERS if count else 0, size):
            (flat,) = yield [("ZREVRANGE", self.key, first, first + size - 1, "WITHSCORES")]
            page = list(zip(flat[::2], map(float, flat[1::2]), strict=True))
            found.listed += len(page)
            for member in page:
                if member[1] >= known.lowest and (above is None or member[1] < above):
                    _append(parts, member)
                    if hash(member) not in seen:
                        found.add(member)
            if len(page) < size or page[-1][1] < known.lowest:
                break
        parts[-1].lowest = known.lowest
        return parts


def _append(ranges: list[_ScoreRange], member: Member) -> None:
    """Takes members from the highest down. Those of one score stay in one range."""
    score = member[1]
    if len(ranges[-1].hashes) >= RANGE_SIZE and score < ranges[-1].lowest:
        ranges.append(_ScoreRange(score))
    ranges[-1].lowest = score
    ranges[-1].hashes.append(hash(member))


def _joined(ranges: list[_ScoreRange]) -> list[_ScoreRange]:
    """Joins each small range to the one above it, so that their number follows that of the members."""
    kept = ranges[:1]
    for each in ranges[1:]:
        if len(kept[-1].hashes) + len(each.hashes) <= 2 * RANGE_SIZE or not each.hashes:
            kept[-1] = _ScoreRange(each.lowest, kept[-1].hashes + each.hashes)
        else:
            kept.append(each)
    return kept
