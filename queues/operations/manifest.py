"""Which bodies an operation counted. A place in a list or a sorted set can mislead; bytes cannot.

A confirmation carries the digests of the newest messages, since those are what arrivals could be taken for.
The operation then lists the older ones before its first write.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import Self

import msgpack

from queues.broker.readers.anchors import LARGE, anchor_of, landmarks_of, marks_of
from queues.broker.readers.base import Page
from queues.broker.readers.lists import ListReader
from queues.broker.readers.spans import BATCH_BYTES, ListSpan, Span, ZsetSpan, fitting
from queues.browse.selection import SelectedPage, Selection
from queues.model.keys import digest
from queues.model.queue import Bin, Kind
from queues.operations.plan import Leg

NEWEST = 1000
"""How many messages a confirmation looks at, at least, unless they are large."""
_BUCKETS, _KEY, _COUNT = 4096, 5, 3
_MOST_TIMES = 256**_COUNT - 1


def name_of(value: bytes, score: str | None) -> str:
    """A member that has been added again with another score is another message."""
    return digest(value if score is None else b"%b %b" % (score.encode(), value))


def names_of(page: Page[Span], picks: Iterable[int], bin: Bin) -> list[str]:
    if bin.kind is Kind.LIST:
        return [digest(page.values[at]) for at in picks]
    return [name_of(page.values[at], page.entry(at).score) for at in picks]


def with_newest(selection: Selection, leg: Leg, backward: bool) -> Leg:
    if isinstance(leg.span, ListSpan):
        return _list_with_newest(selection, leg, leg.span)
    if not isinstance(leg.span, ZsetSpan):
        # A stream's ids are exact.
        return leg
    if leg.span.count > 5 * fitting(leg.span.size, NEWEST):
        return replace(leg, older=leg.span)
    names = (
        name for page in _pages(selection, leg.part, leg.span, backward) for name in _picked(selection, page)
    )
    return replace(leg, newest=dict.fromkeys(names, 1))


def _list_with_newest(selection: Selection, leg: Leg, span: ListSpan) -> Leg:
    """Reads from the newest on, as far as a body that has not come up yet. That one anchors the rest."""
    newest: Counter[str] = Counter()
    looked_at = size = 0
    for selected in _pages(selection, leg.part, span, backward=True):
        page = selected.page
        names: dict[bytes, str] = {}
        sizes = list(accumulate(map(len, page.values), initial=size))
        for at in selected.picks:
            value = page.values[at]
            name = names[value] = names.get(value) or digest(value)
            enough = bool(newest) and (looked_at + at >= NEWEST or sizes[at] >= BATCH_BYTES)
            if enough and name not in newest and len(value) <= max(LARGE, span.size):
                return replace(leg, newest=dict(newest), older=_older(selection, selected, at, newest))
            newest[name] += 1
        looked_at, size = looked_at + len(page.values), sizes[-1]
    return replace(leg, newest=dict(newest))


def _older(selection: Selection, selected: SelectedPage, first: int, newest: Collection[str]) -> ListSpan:
    page, span = selected.page, selected.page.rest(first, 0)
    assert isinstance(span, ListSpan)
    near = [(at - first, digest(page.values[at])) for at in selected.picks if first <= at < first + 64]
    span = replace(span, **anchor_of(page.values[first:]))
    span = ListReader(selection.client, selection.bins[selected.part]).with_landmarks(span)
    return replace(span, **landmarks_of(mark for mark in (*near, *marks_of(span)) if mark[1] not in newest))


def _pages(
    selection: Selection, part: int, span: Span | None, backward: bool = False
) -> Iterator[SelectedPage]:
    while span:
        selected = selection.read(part, span, backward=backward, bodies=False)
        yield selected
        span = selected.page.rest(len(selected.page.values), 0)


def _picked(selection: Selection, selected: SelectedPage) -> list[str]:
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
    def of(cls, selection: Selection, legs: Iterable[Leg], backward: bool = False) -> Self:
        manifest = cls()
        for leg in legs:
            for name, times in leg.newest.items():
                manifest.add(name, times)
            # A list's span is counted from its anchor, and a sorted set's from where the plan begins.
            from_the_end = backward and isinstance(leg.older, ZsetSpan)
            for selected in _pages(selection, leg.part, leg.older, from_the_end):
                consumed = not selected.page.values
                manifest.complete &= consumed or not selected.page.lost
                for name in _picked(selection, selected):
                    manifest.add(name, 1)
        return manifest

    def add(self, name: str, times: int) -> None:
        """A negative number takes it out again."""
        key, bucket, at = self._place(name)
        if at < 0:
            bucket += key + min(max(0, times), _MOST_TIMES).to_bytes(_COUNT)
        else:
            count = slice(at + _KEY, at + _KEY + _COUNT)
            bucket[count] = min(max(0, int.from_bytes(bucket[count]) + times), _MOST_TIMES).to_bytes(_COUNT)

    def select(self, names: Sequence[str]) -> list[int]:
        """Which of some digests it holds, each no more often than it was counted."""
        left: dict[str, int] = {}
        picks = []
        for at, name in enumerate(names):
            if name not in left:
                _, bucket, place = self._place(name)
                left[name] = 0 if place < 0 else int.from_bytes(bucket[place + _KEY : place + _KEY + _COUNT])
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
