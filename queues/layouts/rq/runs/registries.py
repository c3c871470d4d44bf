"""Finding the new members of a registry.

A registry is scored by expiry, which differs by job, so a new member may stand anywhere. The members are
remembered as hashes, by ranges of scores, and a range is listed again when its count has changed.
"""

from array import array
from collections.abc import Generator
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

from queues.model.change import Command

RANGE_SIZE = 200
PAGE = 1000
MOST_MEMBERS = 500_000
"""Only so many of the highest members are followed."""
MOST_AT_ONCE = 10_000
"""Of more new members than this, only the highest are reported."""
_ALWAYS_LISTED = 2
"""A job that runs again changes no count. Most do so at the top, or just below those kept for ever."""

Member = tuple[bytes, float]


class NewMembers(NamedTuple):
    members: list[Member]
    complete: bool
    listed: int
    """How many members were read to find them."""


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
        new: list[Member] = []
        ranges: list[_ScoreRange] = []
        listed, complete, start = 0, True, 0
        totals = yield [("ZCOUNT", self.key, str(each.lowest), "+inf") for each in self._ranges]
        for at, (known, total) in enumerate(zip(self._ranges, totals, strict=True)):
            count, start = total - start, total
            is_likely = at < _ALWAYS_LISTED and 0 < count <= PAGE
            if not is_likely and (count == len(known.hashes) or total - count >= MOST_MEMBERS):
                ranges.append(known)
                continue
            below = self._ranges[at - 1].lowest if at else None
            seen, parts = set(known.hashes), [_ScoreRange(inf)]
            rank, is_done = total - count, not count
            while not is_done and rank < MOST_MEMBERS:
                # The page is longer than the range, in case members have arrived above it meanwhile.
                size = min(count + 50, PAGE)
                (flat,) = yield [("ZREVRANGE", self.key, rank, rank + size - 1, "WITHSCORES")]
                page = list(zip(flat[::2], map(float, flat[1::2]), strict=True))
                rank, listed = rank + size, listed + len(page)
                is_done = len(page) < size or page[-1][1] < known.lowest
                for member in page:
                    if member[1] >= known.lowest and (below is None or member[1] < below):
                        _append(parts, member)
                        new += () if hash(member) in seen else (member,)
                complete &= len(new) <= MOST_AT_ONCE
                del new[MOST_AT_ONCE:]
            parts[-1].lowest = known.lowest
            ranges += parts
        self._ranges = _joined(ranges)
        return NewMembers(new, complete, listed)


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
