"""Reading messages that are each a key of their own, from a layout's index of them."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from queues.broker.client import Client
from queues.broker.readers.base import Page
from queues.broker.readers.spans import BATCH, Bound, ZsetSpan
from queues.broker.readers.zsets import ZsetReader, is_before
from queues.model.message import Entry
from queues.model.queue import Bin


class IndexedKeys(NamedTuple):
    members: Sequence[tuple[float, bytes]]
    """Each message's time and key, in ascending order."""
    mean_size: int


class KeyedReader(ZsetReader):
    """Reads an index as a sorted set of keys, so a key that is written anew is another message."""

    def __init__(self, client: Client, bin: Bin, index: Callable[[], IndexedKeys]) -> None:
        super().__init__(client, bin)
        self._index = index
        self._members: Sequence[tuple[float, bytes]] = ()

    def measure(self) -> tuple[int, int]:
        self._members, size = self._index()
        return len(self._members), size

    def read(self, span: ZsetSpan, count: int = BATCH, *, backward: bool = False) -> Page[ZsetSpan]:
        self.measure()
        return super().read(span, count, backward=backward)

    def _rank(self, bound: Bound) -> int:
        places = range(len(self._members))
        return bisect_left(places, True, key=lambda at: not is_before(self._entry(at), bound))

    def _ranks(self, first: int, last: int) -> list[Entry]:
        return list(map(self._entry, range(len(self._members))[first : last + 1 or None]))

    def _entry(self, at: int) -> Entry:
        time, key = self._members[at]
        return Entry(key, at, len(self._members), repr(time))
