"""The digests of the bodies that an operation counted. It goes by these, since places can shift.

A confirmation carries the digests of the newest messages (confirmation.py). The operation lists the older
ones before its first write.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Self

import msgpack

from queues.broker.readers.base import Page
from queues.broker.readers.spans import Span, ZsetSpan
from queues.browse.selection import SelectedPage, Selection
from queues.errors import Conflict
from queues.model.keys import digest
from queues.model.queue import Bin, Kind
from queues.operations.plan import KeyRange
from queues.store.scratch import ScratchRecords

_BUCKETS, _KEY, _COUNT = 4096, 5, 3
_MOST_TIMES = 256**_COUNT - 1
ANY_COUNT = 2**39
TOO_OLD = "These messages were counted too long ago. Nothing was changed; ask again."


def name_of(value: bytes, score: str | None) -> str:
    """Returns a message's digest. It covers the score, since a member added again is another message."""
    return digest(value if score is None else b"%b %b" % (score.encode(), value))


def names_of(page: Page[Span], picks: Iterable[int], bin: Bin) -> list[str]:
    if bin.kind is Kind.LIST:
        return [digest(page.values[at]) for at in picks]
    return [name_of(page.values[at], page.entry(at).score) for at in picks]


def pages_of(
    selection: Selection, part: int, span: Span | None, backward: bool = False
) -> Iterator[SelectedPage]:
    while span:
        selected = selection.read(part, span, backward=backward, bodies=False)
        yield selected
        span = selected.page.rest(len(selected.page.values), 0)


def picked_names(selection: Selection, selected: SelectedPage) -> list[str]:
    return names_of(selected.page, selected.picks, selection.bins[selected.part])


class Manifest:
    """A multiset of digests, at 8 bytes each. A dict would take ten times that."""

    def __init__(self, chunks: Iterable[bytes] = ()) -> None:
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)
        self.complete = True
        """False if others removed the end of a list's selection before it could be listed."""
        for packed in chunks:
            self.complete, buckets = msgpack.unpackb(packed, strict_map_key=False)
            self._buckets.update((number, bytearray(bucket)) for number, bucket in buckets.items())

    @classmethod
    def of(
        cls,
        selection: Selection,
        key_ranges: Iterable[KeyRange],
        backward: bool = False,
        scratch: ScratchRecords | None = None,
    ) -> Self:
        """`scratch` is needed for key ranges that have a listing."""
        manifest = cls()
        for key_range in key_ranges:
            listed = cls.listed(scratch, key_range) if scratch else None
            # Arrivals stand among the listed members, and must not use up the count.
            older = (
                replace(key_range.older, count=ANY_COUNT) if key_range.older and listed else key_range.older
            )
            for name, times in key_range.newest.items():
                manifest.add(name, times)
            # A list's span is counted from its marker, and a sorted set's from where the plan begins.
            from_the_end = backward and isinstance(key_range.older, ZsetSpan)
            for selected in pages_of(selection, key_range.part, older, from_the_end):
                consumed = not selected.page.values
                manifest.complete &= consumed or not selected.page.lost
                for name in picked_names(selection, selected):
                    if not listed or listed.count(name):
                        manifest.add(name, 1)
        return manifest

    @classmethod
    def listed(cls, scratch: ScratchRecords, key_range: KeyRange) -> Self | None:
        """The members that a confirmation found in a large sorted set, whatever its filter."""
        if not key_range.listing:
            return None
        chunks = [
            scratch.chunk(key_range.listing, number)
            for number in range(scratch.upload_length(key_range.listing))
        ]
        if not chunks or None in chunks:
            raise Conflict(TOO_OLD)
        return cls(body for _, body in filter(None, chunks))

    def keep(self, scratch: ScratchRecords) -> str:
        """Stores it for about an hour, and answers its id."""
        id = secrets.token_hex(8)
        for number, chunk in enumerate(self.chunks()):
            scratch.add_chunk(id, number, 1, chunk)
        return id

    def drop_repeated(self, original: "Manifest") -> bool:
        """Takes out the bodies that the original holds more than once. Tells whether any was left."""
        dropped = False
        for number, bucket in original._buckets.items():
            own = self._buckets[number]
            for at in range(0, len(bucket), _KEY + _COUNT):
                if int.from_bytes(bucket[at + _KEY : at + _KEY + _COUNT]) < 2:
                    continue
                if (place := own.find(bucket[at : at + _KEY])) >= 0:
                    count = slice(place + _KEY, place + _KEY + _COUNT)
                    dropped, own[count] = dropped or any(own[count]), bytes(_COUNT)
        return dropped

    def add(self, name: str, times: int) -> None:
        """A negative number takes it out again."""
        key, bucket, at = self._place(name)
        if at < 0:
            bucket += key + min(max(0, times), _MOST_TIMES).to_bytes(_COUNT)
        else:
            count = slice(at + _KEY, at + _KEY + _COUNT)
            bucket[count] = min(max(0, int.from_bytes(bucket[count]) + times), _MOST_TIMES).to_bytes(_COUNT)

    def count(self, name: str) -> int:
        _, bucket, at = self._place(name)
        return 0 if at < 0 else int.from_bytes(bucket[at + _KEY : at + _KEY + _COUNT])

    def select(self, names: Sequence[str]) -> list[int]:
        """Which of some digests it holds, each no more often than it was counted."""
        left: dict[str, int] = {}
        picks = []
        for at, name in enumerate(names):
            if name not in left:
                left[name] = self.count(name)
            if left[name]:
                left[name] -= 1
                picks.append(at)
        return picks

    def chunks(self) -> Iterator[bytes]:
        """Small enough that storing it takes no second copy of it."""
        buckets = iter(self._buckets.items())
        yield msgpack.packb((self.complete, {}))
        while some := dict(islice(buckets, 128)):
            yield msgpack.packb((self.complete, some))

    def _place(self, name: str) -> tuple[bytes, bytearray, int]:
        key, bucket = bytes.fromhex(name[-2 * _KEY :]), self._buckets[int(name[:4], 16) % _BUCKETS]
        return key, bucket, bucket.find(key)
