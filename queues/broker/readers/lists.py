"""Reading a list that shifts at both ends.

Positions here count from the tail, where producers push, so that consumers never change them.
Producers do, by the same amount for every element, and the span's anchor tells that amount.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from queues.broker.readers.spans import BATCH, ListSpan, Page, Reader, fitting, next_size
from queues.model.change import Command
from queues.model.keys import digest
from queues.model.message import Entry, Ref

ANCHOR = 8
DIGEST = 16


class ListReader(Reader[ListSpan]):
    LENGTH = "LLEN"
    SPAN = ListSpan

    def open(self, *, skip: int = 0, firm: bool = False) -> ListSpan | None:
        length, size = self.measure()
        if length <= skip:
            return None
        commands = [("LLEN", self.bin.key), self._range(skip, fitting(size, 128 if firm else ANCHOR))]
        if firm:
            stride = max(1, (length - skip) // min(64, fitting(size)))
            commands += [self._range(at, 1) for at in range(skip + stride, length, stride)]
        length, newest, *spread = self.client.all(commands)
        if not newest:
            return None
        newest = self._newest_first(newest)
        landmarks = _digests(newest[ANCHOR:] + [value for values in spread for value in values])
        return ListSpan(length - skip, size, _digests(newest[:ANCHOR]), skip, length, landmarks)

    def read(self, span: ListSpan, count: int = BATCH, *, backward: bool = False) -> Page[ListSpan]:
        slack = 16
        for _ in range(20):
            slack = fitting(span.size, slack)
            wanted = min(fitting(span.size, count), span.count)
            start = span.arrivals if backward else span.arrivals + span.count - wanted
            ahead = fitting(span.size, ANCHOR) if backward else 0
            # Redis runs the commands of one small pipeline back to back, so these agree.
            length, window, values = self.client.all(
                [
                    ("LLEN", self.bin.key),
                    self._range(span.arrivals, len(span.anchor) // DIGEST + slack),
                    self._range(start, wanted + ahead + slack),
                ]
            )
            shift = _shift(span, self._newest_first(window), length, slack)
            if shift is not None:
                values = self._newest_first(values)[shift : shift + wanted + ahead]
                arrivals = span.arrivals + shift
                span = replace(
                    span,
                    count=min(span.count, length - arrivals),
                    size=next_size(span.size, values),
                    arrivals=arrivals,
                    length=length,
                )
                return self._page(span, values, start + shift, wanted, backward)
            settled = self.settle(span)
            if settled is None:
                return self._page(replace(span, count=0), [], 0, 0, backward)
            span, slack = settled, slack * 4
        raise self._too_busy()

    def _page(
        self, span: ListSpan, values: list[bytes], start: int, wanted: int, backward: bool
    ) -> Page[ListSpan]:
        first, step = (span.length - 1 - start, -1) if self.from_left else (start, 1)
        visiting = values[:wanted] if backward else values[:wanted][::-1]

        def entry(at: int) -> Entry:
            return Entry(
                visiting[at], first + step * (at if backward else len(visiting) - 1 - at), span.length
            )

        def through(origin: ListSpan, count: int, picks: Sequence[int]) -> ListSpan:
            last, many = picks[-1], fitting(span.size, 128)
            anchor = _digests(visiting[last::-1][: min(ANCHOR, many)])
            # Another operation may remove what does not match, so the matches make the best landmarks.
            landmarks = _digests(visiting[at] for at in picks[-many:])
            arrivals = start + len(visiting) - 1 - last
            return ListSpan(count, origin.size, anchor, arrivals, span.length, landmarks)

        def rest(visited: int, removed: int) -> ListSpan | None:
            if visited >= span.count:
                return None
            left = replace(span, count=span.count - visited, length=span.length - removed)
            if not backward:
                return left
            anchor = _digests(values[visited : visited + ANCHOR])
            return replace(left, anchor=anchor, arrivals=span.arrivals + visited - removed)

        return Page(visiting, entry, rest, through)

    def settle(self, span: ListSpan) -> ListSpan | None:
        """Finds a span that has moved further than one read can follow. None if it is all gone."""
        width = len(span.anchor) // DIGEST
        grown = span.arrivals + max(0, self.client.call("LLEN", self.bin.key) - span.length)
        length, window = self.client.all([("LLEN", self.bin.key), self._range(grown, width)])
        if _anchored(span, _digests(self._newest_first(window))):
            return replace(span, arrivals=grown, length=length)
        for at, length, digests in self._windows(span.arrivals, span.size):
            if _anchored(span, digests):
                return replace(span, arrivals=at, length=length)
        # Somebody removed the newest elements. The span now ends at the newest that it still knows.
        marks = span.anchor + span.landmarks
        # The very newest comes first, since a landmark may have been requeued and be back at the tail.
        for known in ({marks[:DIGEST]}, {marks[at : at + DIGEST] for at in range(0, len(marks), DIGEST)}):
            for at, length, digests in self._windows(0, span.size):
                if digests[:DIGEST] in known:
                    count = min(span.count, length - at)
                    return replace(span, count=count, anchor=digests, arrivals=at, length=length)
        if self.bin.head is None and (fresh := self.open()):
            # The anchor may have stood at the consuming end. Keep the place counted from the left.
            count = fresh.count - (span.length - span.arrivals - span.count)
            return replace(fresh, count=min(count, span.count)) if count > 0 else None
        return None

    def covers(self, span: ListSpan) -> int | None:
        settled = self.settle(span)
        return (
            settled.length if settled and not settled.arrivals and settled.count >= settled.length else None
        )

    def _guesses(self, refs: Sequence[Ref]) -> Iterable[Entry]:
        length, size = self.measure()
        indexes = sorted({ref.index for ref in refs} | {ref.index + length - ref.length for ref in refs})
        indexes = [index for index in indexes if 0 <= index < length]
        step = fitting(size)
        for at in range(0, len(indexes), step):
            some = indexes[at : at + step]
            values = self.client.all([("LINDEX", self.bin.key, index) for index in some])
            yield from (
                Entry(value, index, length)
                for index, value in zip(some, values, strict=True)
                if value is not None
            )

    def _windows(self, start: int, size: int) -> Iterator[tuple[int, int, str]]:
        """Each position from `start` to the head, the list's length, and the anchor that stands there."""
        step, width = fitting(size), fitting(size, ANCHOR)
        while True:
            length, values = self.client.all([("LLEN", self.bin.key), self._range(start, step + width)])
            digests = _digests(self._newest_first(values))
            for at in range(min(step, len(values))):
                yield start + at, length, digests[at * DIGEST : (at + width) * DIGEST]
            if len(values) <= step:
                return
            start += step

    def _range(self, start: int, count: int) -> Command:
        if self.from_left:
            return ("LRANGE", self.bin.key, -(start + count), -(start + 1))
        return ("LRANGE", self.bin.key, start, start + count - 1)

    def _newest_first(self, values: list[bytes]) -> list[bytes]:
        return values[::-1] if self.from_left else values


def _digests(values: Iterable[bytes]) -> str:
    return "".join(map(digest, values))


def _anchored(span: ListSpan, digests: str) -> bool:
    """Only as much of the anchor counts as is unvisited, and not yet consumed."""
    width = min(len(span.anchor), span.count * DIGEST, len(digests))
    return width > 0 and digests[:width] == span.anchor[:width]


def _shift(span: ListSpan, window: list[bytes], length: int, slack: int) -> int | None:
    """How many elements have arrived since the last look, if the window shows it."""
    grown = max(0, length - span.length)
    if grown > slack:
        return None
    # Equal bodies can match at several shifts. The likeliest is the one that needs no consumer.
    for shift in (grown, *range(slack + 1)):
        if _anchored(span, _digests(window[shift : shift + ANCHOR])):
            return shift
    return None
