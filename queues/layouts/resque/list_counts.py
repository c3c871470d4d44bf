"""How many elements of a shared list each queue has, without reading them all at every poll.

The list is remembered in blocks. While a block's last element stands where it did, nothing ahead of it has
come or gone. An element that is replaced moves no other, so the blocks are also read again in turn.
Each page is read with the element before it, which shows whether the list has shifted in between.
"""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

from queues.broker.client import Client
from queues.broker.readers.spans import fitting

BLOCK = 100
BUDGET = 30_000_000
"""Bytes that one poll may read. A larger list takes several polls, and has no counts until then."""
MOST_TURNS = 50
"""Replacements come in runs, so a poll goes on taking turns while they find some."""
_FIRST_SIZE = 50_000

Owner = Callable[[bytes], bytes | None]
Withheld = Callable[[Client, Sequence[bytes]], Collection[int]]
"""Says which of some elements count for no queue at present."""


@dataclass
class _ListBlock:
    marks: "array[int]"
    """The hash of each element."""
    owners: Counter[bytes]
    turn: int
    """When it was read."""


class _Shifted(Exception):
    """Elements have come or gone ahead of a page, since those were read."""


class ListCounts:
    """Of one list that grows on the right. It is for one thread at a time."""

    def __init__(
        self, key: bytes, owner: Owner, budget: int = BUDGET, withheld: Withheld | None = None
    ) -> None:
        self._key, self._owner, self._budget, self._withheld = key, owner, budget, withheld
        self._blocks: list[_ListBlock] = []
        self._turn, self._room, self._size = 0, 0, _FIRST_SIZE
        self.counts: Counter[bytes] = Counter()
        """Of what has been read. Elements with no owner are left out."""
        self._whole = False
        """The blocks covered the list, when they were last kept."""
        self.complete = False
        self.added: Counter[bytes] = Counter()
        """A running total of the elements that have come since the list was first counted."""

    def refresh(self, client: Client) -> None:
        self._room, self.complete = self._budget, False
        for _ in range(MOST_TURNS):
            with suppress(_Shifted):
                if not self._take_a_turn(client):
                    break
            if self._room <= 0:
                break
        self.counts = Counter()
        for block in self._blocks:
            self.counts.update(block.owners)

    def _take_a_turn(self, client: Client) -> bool:
        """Tells whether any element had gone or been replaced."""
        old, self._turn = self._blocks, self._turn + 1
        due = min(range(len(old)), key=lambda at: old[at].turn, default=0)
        ends: dict[int, list[int]] = {}
        for at, block in enumerate(old):
            ends.setdefault(block.marks[-1], []).append(at)
        blocks: list[_ListBlock] = []
        dropped: Counter[int] = Counter()
        read: list[tuple[int, bytes | None]] = []
        at, start, aligned, complete = 0, 0, True, False
        while self._room > 0 and not complete:
            if aligned:
                kept = self._in_place(client, old[at : due if at <= due else None], start)
                blocks += kept
                at, start = at + len(kept), start + sum(len(block.marks) for block in kept)
            try:
                values, complete = self._page(client, start, blocks[-1].marks[-1] if blocks else None)
            except _Shifted:
                if not self._whole:
                    self._blocks = _joined(blocks + old[at:])
                raise
            marks = list(map(hash, values))
            # Behind the end of a known block, the later ones may be in place again.
            count, following = _last_known_end(marks, ends, at)
            aligned = at < following < len(old)
            if aligned:
                values, marks, complete = values[:count], marks[:count], False
            for block in old[at:following]:
                dropped.update(block.marks)
            owners = self._owners(client, values)
            read += zip(marks, owners, strict=True)
            if values:
                blocks.append(_ListBlock(array("q", marks), Counter(filter(None, owners)), self._turn))
            at, start = following, start + len(values)
        for block in old[at:]:
            dropped.update(block.marks)
        for mark, owner in read:
            dropped[mark] -= 1
            if dropped[mark] < 0 and owner and self._whole:
                self.added[owner] += 1
        self._blocks = _joined(blocks)
        self._whole = self.complete = complete
        return any(count > 0 for count in dropped.values())

    def _owners(self, client: Client, values: list[bytes]) -> list[bytes | None]:
        withheld = self._withheld(client, values) if self._withheld else ()
        return [None if at in withheld else self._owner(value) for at, value in enumerate(values)]

    def _in_place(self, client: Client, blocks: list[_ListBlock], start: int) -> list[_ListBlock]:
        """The first of some blocks that still follow each other from an index on."""
        ends = list(accumulate((len(block.marks) for block in blocks), initial=start - 1))[1:]

        def moved(at: int) -> bool:
            return hash(client.call("LINDEX", self._key, ends[at])) != blocks[at].marks[-1]

        if not blocks or not moved(len(blocks) - 1):
            return blocks
        return blocks[: bisect_left(range(len(blocks) - 1), True, key=moved)]

    def _page(self, client: Client, start: int, before: int | None) -> tuple[list[bytes], bool]:
        """Also whether it reaches the list's end."""
        count = fitting(self._size, BLOCK)
        values: list[bytes] = client.call("LRANGE", self._key, max(0, start - 1), start + count - 1)
        if start and (not values or hash(values.pop(0)) != before):
            raise _Shifted
        if values:
            size = sum(map(len, values))
            self._room, self._size = self._room - size, max(self._size // 4, size // len(values))
        return values, len(values) < count


def _last_known_end(marks: list[int], ends: dict[int, list[int]], first: int) -> tuple[int, int]:
    """How many marks lead up to the last that ends a block from `first` on, and the block after that one."""
    for count in range(len(marks), 0, -1):
        blocks = ends.get(marks[count - 1], [])
        if (at := bisect_left(blocks, first)) < len(blocks):
            return count, blocks[at] + 1
    return len(marks), first


def _joined(blocks: list[_ListBlock]) -> list[_ListBlock]:
    joined = blocks[:1]
    for block in blocks[1:]:
        last = joined[-1]
        if len(last.marks) + len(block.marks) <= BLOCK:
            joined[-1] = _ListBlock(last.marks + block.marks, last.owners + block.owners, block.turn)
        else:
            joined.append(block)
    return joined
