"""Counts a shared key by owner without reading all of it at every poll.

The key is remembered in blocks. One refresh reads the blocks that have visibly changed, and also the block
that was read longest ago, since some changes are not visible from outside. Lists and sorted sets differ only
in how they find the changed blocks.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from threading import Lock

from queues.broker.client import Client

MOST_REFRESHES = 50
"""Hidden changes come in runs, so a poll that finds one goes on for up to this many refreshes."""


@dataclass(frozen=True)
class OwnerCounts:
    """Each owner is the name of a queue. Elements with no owner are left out."""

    counts: Counter[bytes]
    complete: bool
    """False while a part of the key is unread, so that the counts are too low."""
    added: Counter[bytes]
    """A running total of the arrivals since the key was first counted."""
    lowest: dict[bytes, float]
    """In a sorted set, each owner's lowest score."""

    @classmethod
    def combine(cls, parts: Iterable["OwnerCounts"]) -> "OwnerCounts":
        counts, added, lowest, complete = Counter[bytes](), Counter[bytes](), dict[bytes, float](), True
        for part in parts:
            counts.update(part.counts)
            added.update(part.added)
            complete = complete and part.complete
            for owner, score in part.lowest.items():
                lowest[owner] = min(score, lowest.get(owner, score))
        return cls(counts, complete, added, lowest)


@dataclass(kw_only=True)
class Block:
    read_in: int = 0
    """The number of the refresh that last read it."""
    owners: Counter[bytes] = field(default_factory=Counter)
    lowest: dict[bytes, float] = field(default_factory=dict)


class KeyCounter(ABC):
    """Counts one key of one server. Threads may share it."""

    _blocks: Sequence[Block]

    def __init__(self, key: bytes, budget: int) -> None:
        """`budget` bounds what one poll reads. A larger key takes several polls to become complete."""
        self._key, self._budget, self._lock = key, budget, Lock()
        self._refreshes = self._room = 0
        self._complete = False
        self._added: Counter[bytes] = Counter()

    def count(self, client: Client) -> OwnerCounts:
        with self._lock:
            self._room, self._complete = self._budget, False
            for _ in range(MOST_REFRESHES):
                self._refreshes += 1
                # A refresh that ran out of budget would make complete counts incomplete again.
                if not self._refresh(client) or self._room <= self._budget // 2:
                    break
            counts, lowest = Counter[bytes](), dict[bytes, float]()
            for block in reversed(self._blocks):
                counts.update(block.owners)
                lowest.update(block.lowest)
            return OwnerCounts(counts, self._complete, self._added.copy(), lowest)

    @abstractmethod
    def _refresh(self, client: Client) -> bool:
        """Updates the blocks, and returns whether another refresh is likely to find more changes."""

    def _least_recently_read(self) -> int:
        return min(range(len(self._blocks)), key=lambda at: self._blocks[at].read_in, default=0)
