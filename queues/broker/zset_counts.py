"""How many members of a shared sorted set each owner has, without reading them all at every poll.

The set is cut into blocks by score. A block is read again when ZCOUNT disagrees with it. An addition
and a removal in one block cancel out, so the blocks are also read again in turn, one for each poll.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import inf
from threading import Lock

from queues.broker.client import Client
from queues.broker.readers.spans import Bound, ZsetSpan
from queues.broker.readers.zsets import ZsetReader
from queues.model.message import Entry
from queues.model.queue import Bin, End, Kind

BLOCK = 500
"""Members in a block. Those of one score always share a block, however many they are."""
BUDGET = 200_000
"""Members that one poll may read. A larger set takes several polls, and has no counts until then."""

Owners = Callable[[Client, bytes, Sequence[bytes]], Sequence[bytes | None]]
"""Given a set's key and some of its members, the owner of each."""


@dataclass
class _ScoreBlock:
    """From its score up to, but not including, that of the next block."""

    low: str
    size: int = 0
    owners: Counter[bytes | None] = field(default_factory=Counter)
    poll: int = 0
    """When it was read."""
    lowest: dict[bytes | None, float] = field(default_factory=dict)
    """Each owner's lowest score."""


class ZsetCounts:
    """Remembers every set that it is asked about, for each server. Threads may share it."""

    def __init__(self, owners: Owners, budget: int = BUDGET, *, negated: bool = False) -> None:
        """With `negated`, the newest member has the lowest score."""
        self._owners, self._budget, self._sign = owners, budget, -1 if negated else 1
        self._sets: dict[tuple[str, bytes], _SetCounts] = {}

    def counts(self, client: Client, key: bytes) -> Counter[bytes] | None:
        """Members with no owner are left out. None while some of the set is still unread."""
        counted = self._sets.setdefault((client.id, key), _SetCounts(self._owners, self._budget, self._sign))
        with counted.lock:
            return counted.call(ZsetReader(client, Bin(key, Kind.ZSET, End.LEFT)))

    def added(self, client: Client, key: bytes) -> Counter[bytes | None]:
        """How many members have come with a new highest score, since the set was first counted."""
        return self._sets[client.id, key].added

    def unowned(self, client: Client, key: bytes) -> int:
        return sum(block.owners[None] for block in self._sets[client.id, key].blocks)

    def round(self, client: Client, key: bytes) -> int:
        """How many counts it takes until every block has had its turn."""
        return len(self._sets[client.id, key].blocks)

    def lowest(self, client: Client, key: bytes) -> dict[bytes | None, float]:
        """Each owner's lowest score, as of the last count."""
        blocks = self._sets[client.id, key].blocks
        return {owner: score for block in reversed(blocks) for owner, score in block.lowest.items()}


class _SetCounts:
    """The blocks of one set."""

    def __init__(self, owners: Owners, budget: int, sign: int) -> None:
        self.lock = Lock()
        self._owners, self._budget, self._sign = owners, budget, sign
        self.blocks = [_ScoreBlock("-inf")]
        self._poll = self._credit = self._room = 0
        self.added: Counter[bytes | None] = Counter()
        self._highest, self._new_above = -inf, inf

    def call(self, reader: ZsetReader) -> Counter[bytes] | None:
        old = self.blocks
        highs = [*(f"({block.low}" for block in old[1:]), "inf"]
        sizes = reader.client.all(
            [("ZCOUNT", reader.bin.key, block.low, high) for block, high in zip(old, highs, strict=True)]
        )
        self._poll, self._room = self._poll + 1, self._budget
        turn, width, rank = self._whose_turn(), 0, 0
        blocks: list[_ScoreBlock] = []
        for stale, run in groupby(range(len(old)), lambda at: at == turn or sizes[at] != old[at].size):
            first, *_, last = 2 * list(run)
            count = sum(sizes[first : last + 1])
            if not stale:
                blocks += old[first : last + 1]
            elif count:
                width = width or reader.measure()[1]
                high = Bound(old[last + 1].low, b"") if last + 1 < len(old) else Bound("inf", None)
                blocks += self._read(reader, ZsetSpan(count, width, Bound(old[first].low, b""), high, rank))
            else:
                blocks.append(_ScoreBlock(old[first].low, poll=self._poll))
            rank += count
        self.blocks = _joined(blocks)
        if any(block.size < 0 for block in blocks):
            return None
        self._new_above = self._highest
        total: Counter[bytes | None] = Counter()
        for block in self.blocks:
            total.update(block.owners)
        return Counter({owner: count for owner, count in total.items() if owner is not None})

    def _whose_turn(self) -> int | None:
        """The block that was read longest ago. One that is oversized waits in proportion."""
        at, block = min(enumerate(self.blocks), key=lambda each: each[1].poll)
        self._credit += BLOCK
        if self._credit < block.size:
            return None
        self._credit = 0
        return at

    def _read(self, reader: ZsetReader, span: ZsetSpan) -> Iterator[_ScoreBlock]:
        block, score = _ScoreBlock(span.low.score, poll=self._poll), None
        for entry, owner in self._walk(reader, span):
            if block.size >= BLOCK and entry.score != score:
                yield block
                block = _ScoreBlock(entry.score or "0", poll=self._poll)
            if self._room <= 0 and not block.size:
                # No ZCOUNT equals this size, so the next poll goes on from here.
                block.size = -1
                break
            number = float(entry.score or 0)
            block.owners[owner] += 1
            block.lowest.setdefault(owner, number)
            self.added[owner] += self._sign * number > self._new_above
            self._highest = max(self._highest, self._sign * number)
            block.size, score, self._room = block.size + 1, entry.score, self._room - 1
        yield block

    def _walk(self, reader: ZsetReader, span: ZsetSpan | None) -> Iterator[tuple[Entry, bytes | None]]:
        while span:
            page = reader.read(span)
            yield from zip(
                page.entries, self._owners(reader.client, reader.bin.key, page.values), strict=True
            )
            span = page.rest(len(page.values), 0)


def _joined(blocks: list[_ScoreBlock]) -> list[_ScoreBlock]:
    """Small neighbours become one block, so that a set that shrinks costs fewer commands."""
    joined = blocks[:1]
    for block in blocks[1:]:
        last = joined[-1]
        if min(last.size, block.size) >= 0 and last.size + block.size <= BLOCK:
            joined[-1] = _ScoreBlock(
                last.low,
                last.size + block.size,
                last.owners + block.owners,
                min(last.poll, block.poll),
                block.lowest | last.lowest,
            )
        else:
            joined.append(block)
    return joined
