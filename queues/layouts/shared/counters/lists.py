"""Counts a list that grows on the right, in blocks of elements.

While a block's last element stands where it did, nothing ahead of it has come or gone. Each page is read
with the element before it, which shows whether the list has shifted between two reads.
"""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from queues.broker.client import Client
from queues.broker.readers.spans import fitting
from queues.layouts.shared.counters.base import Block, KeyCounter

BLOCK = 100
BUDGET = 30_000_000
"""Bytes that one poll may read."""
_FIRST_SIZE = 50_000
"""The bytes that an element is assumed to have until some have been read."""

ListOwners = Callable[[Client, Sequence[bytes]], Sequence[bytes | None]]
"""Given some elements, returns the queue of each."""


@dataclass
class _ListBlock(Block):
    hashes: "array[int]"


@dataclass
class _ListWalk:
    """How far one refresh has come."""

    old: list[_ListBlock]
    blocks: list[_ListBlock] = field(default_factory=list)
    """The blocks of the list as it is now, up to `index`."""
    index: int = 0
    next_old: int = 0
    """The first old block that has been neither kept nor replaced."""
    replaced: list[_ListBlock] = field(default_factory=list)
    read: list[tuple[int, bytes | None]] = field(default_factory=list)
    """The hash and the owner of each element that was read."""

    def extend(self, blocks: list[_ListBlock]) -> None:
        self.blocks += blocks
        self.index += sum(len(block.hashes) for block in blocks)


class _Shifted(Exception):
    """Elements ahead of a page have come or gone since they were read."""


class ListCounter(KeyCounter):
    _blocks: list[_ListBlock]

    def __init__(self, key: bytes, owners: ListOwners, budget: int = BUDGET) -> None:
        super().__init__(key, budget)
        self._owners, self._blocks, self._size = owners, [], _FIRST_SIZE
        self._covered = False
        """Whether the blocks covered the whole list when they were last updated."""

    def _refresh(self, client: Client) -> bool:
        walk = _ListWalk(self._blocks)
        try:
            complete = self._walk(client, walk)
        except _Shifted:
            # A first reading keeps its progress, or a busy list would never be counted.
            if not self._covered:
                self._blocks = _joined(walk.blocks + walk.old[walk.next_old :])
            return True
        unseen: Counter[int] = Counter()
        for block in (*walk.replaced, *walk.old[walk.next_old :]):
            unseen.update(block.hashes)
        for element, owner in walk.read:
            unseen[element] -= 1
            if unseen[element] < 0 and owner and self._covered:
                self._added[owner] += 1
        self._blocks = _joined(walk.blocks)
        self._covered = self._complete = complete
        return any(count > 0 for count in unseen.values())

    def _walk(self, client: Client, walk: _ListWalk) -> bool:
        """Keeps the old blocks that are in place, and reads the rest. Returns whether it reached the end."""
        due = self._least_recently_read()
        ends: dict[int, list[int]] = {}
        for at, block in enumerate(walk.old):
            ends.setdefault(block.hashes[-1], []).append(at)
        aligned = True
        while self._room > 0:
            if aligned:
                stop = due if walk.next_old <= due else None
                kept = self._in_place(client, walk.old[walk.next_old : stop], walk.index)
                walk.extend(kept)
                walk.next_old += len(kept)
            values, reached_end = self._page(client, walk)
            hashes = list(map(hash, values))
            # Behind the end of an old block, the later ones may be in place again.
            count, following = _last_known_end(hashes, ends, walk.next_old)
            aligned = walk.next_old < following < len(walk.old)
            if aligned:
                values, hashes = values[:count], hashes[:count]
            walk.replaced += walk.old[walk.next_old : following]
            walk.next_old = following
            if values:
                owners = self._owners(client, values)
                walk.read += zip(hashes, owners, strict=True)
                counts = Counter(filter(None, owners))
                walk.extend([_ListBlock(array("q", hashes), read_in=self._refreshes, owners=counts)])
            if reached_end and not aligned:
                return True
        return False

    def _in_place(self, client: Client, blocks: list[_ListBlock], start: int) -> list[_ListBlock]:
        """Returns those of the blocks, from the first on, that still follow each other from `start`."""
        ends = list(accumulate((len(block.hashes) for block in blocks), initial=start - 1))[1:]

        def moved(at: int) -> bool:
            return hash(client.call("LINDEX", self._key, ends[at])) != blocks[at].hashes[-1]

        if not blocks or not moved(len(blocks) - 1):
            return blocks
        return blocks[: bisect_left(range(len(blocks) - 1), True, key=moved)]

    def _page(self, client: Client, walk: _ListWalk) -> tuple[list[bytes], bool]:
        """Returns the next elements, and whether they are the list's last."""
        start, count = walk.index, fitting(self._size, BLOCK)
        values: list[bytes] = client.call("LRANGE", self._key, max(0, start - 1), start + count - 1)
        if start and (not values or hash(values.pop(0)) != walk.blocks[-1].hashes[-1]):
            raise _Shifted
        if values:
            size = sum(map(len, values))
            self._room -= size
            self._size = max(self._size // 4, size // len(values))
        return values, len(values) < count


def _last_known_end(hashes: list[int], ends: dict[int, list[int]], first: int) -> tuple[int, int]:
    """Finds the last element of a page that ends an old block, from block `first` on.

    Returns the page's length up to that element, and the number of the block that follows it.
    """
    for count in range(len(hashes), 0, -1):
        blocks = ends.get(hashes[count - 1], [])
        if (at := bisect_left(blocks, first)) < len(blocks):
            return count, blocks[at] + 1
    return len(hashes), first


def _joined(blocks: list[_ListBlock]) -> list[_ListBlock]:
    """Joins small neighbours."""
    joined = blocks[:1]
    for block in blocks[1:]:
        last = joined[-1]
        if len(last.hashes) + len(block.hashes) <= BLOCK:
            owners = last.owners + block.owners
            joined[-1] = _ListBlock(last.hashes + block.hashes, read_in=block.read_in, owners=owners)
        else:
            joined.append(block)
    return joined
