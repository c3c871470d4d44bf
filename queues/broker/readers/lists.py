"""Reading a list that shifts at both ends. Positions count from the tail; see markers.py."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from math import ceil, inf

from queues.broker.client import Client
from queues.broker.readers.base import NEARBY, Page, Reader
from queues.broker.readers.markers import (
    DIGEST,
    MARKER_LENGTH,
    ListView,
    digests,
    marker_fields,
    marker_fits,
    settle,
    spare_marker_fields,
    spare_markers_of,
    split,
)
from queues.broker.readers.spans import BATCH, ListSpan, Tail, fitting, next_size
from queues.broker.readers.tails import follow, newest_elements
from queues.model.keys import digest
from queues.model.message import Entry, Ref
from queues.model.queue import Bin, End


class ListReader(Reader[ListSpan]):
    LENGTH = "LLEN"
    SPAN = ListSpan

    def __init__(self, client: Client, bin: Bin) -> None:
        super().__init__(client, bin)
        self._view = ListView(client, bin)

    def open(self, *, skip: int = 0) -> ListSpan | None:
        length, size = self.measure()
        if length <= skip:
            return None
        length, (newest,) = self._view.read(None, (skip, fitting(size, MARKER_LENGTH)))
        if not newest:
            return None
        return ListSpan(
            length - skip,
            size,
            arrivals=skip,
            length=length,
            turn=self._view.turn,
            mean=size,
            **marker_fields(newest),
        )

    def with_spare_markers(self, span: ListSpan) -> ListSpan:
        """Adds marks from all along the span, so that it outlasts the removal of its newest elements."""
        most, slack = fitting(span.size, 256) // 4, fitting(span.size * 4, 256)
        offsets = range(0, span.count, ceil(span.count / most)) if most else range(0)
        near = (span.arrivals, len(span.marker) // DIGEST + slack)
        length, (window, *spread) = self._view.read(
            span.turn, near, *((span.arrivals + at, 1) for at in offsets)
        )
        if (shift := _shift(span, digests(window), 0, length, slack)) is None:
            return span
        marks = [
            (at - shift, digest(each[0]))
            for at, each in zip(offsets, spread, strict=True)
            if each and at >= shift
        ]
        return replace(span, **spare_marker_fields([*spare_markers_of(span), *marks]))

    def with_tail(self, span: ListSpan, *, consumed: bool) -> ListSpan:
        """The span, to be found again by the list's newest elements. `consumed` if workers take from it."""
        writes, either_end = self._view.writes(), self.bin.head is None or self.bin.head_assumed
        length, newest = newest_elements(self._view, span)
        tail = Tail(digests(newest), writes, unconsumed=not consumed, either_end=either_end)
        arrivals = min(length, span.arrivals + max(0, length - span.length))
        return replace(span, arrivals=arrivals, length=length, tail=tail)

    def marks_in_place(self, span: ListSpan, marks: Sequence[tuple[int, str]]) -> bool:
        _, found = self._view.read(span.turn, *((span.arrivals + offset, 1) for offset, _ in marks))
        return all(not each or digest(each[0]) == name for each, (_, name) in zip(found, marks, strict=True))

    def read(self, span: ListSpan, count: int = BATCH, *, backward: bool = False) -> Page[ListSpan]:
        if span.tail:
            return self._read_by_tail(span, count, backward)
        ahead, lost = span.ahead, False
        # Where messages are large, to read a few too many on a quiet list would cost much.
        cheap = span.busy or fitting(span.size) == BATCH
        slack = fitting(span.size * 4, 16) if cheap else 0
        for _ in range(20):
            wanted = min(fitting(span.size, count), span.count)
            start = span.arrivals if backward else span.arrivals + span.count - wanted
            beyond = fitting(span.size, MARKER_LENGTH) if backward else int(cheap and bool(span.visited))
            inset = span.inset if span.inset < span.count else 0
            width = min(len(span.marker) // DIGEST, span.count) - inset
            length, (window, values) = self._view.read(
                span.turn, (span.arrivals + inset, width + slack), (start, wanted + beyond + slack)
            )
            shift = _shift(span, digests(window), inset, length, slack)
            if shift is None:
                settled, guessed = self.settle(span, backward)
                lost = lost or guessed
                if settled is None:
                    return replace(self._page(replace(span, count=0), [], 0, 0, backward), lost=True)
                span, slack, cheap = replace(settled, busy=True), fitting(span.size, max(1, slack * 4)), True
                continue
            values, arrivals = values[shift : shift + wanted + beyond], span.arrivals + shift
            span = replace(span, count=min(span.count, length - arrivals), arrivals=arrivals, length=length)
            resumed = span if backward else self._at_its_place(span, ahead, values[wanted:])
            if resumed.count != span.count:
                span, cheap = resumed, True
                if span.count:
                    continue
                values = []
            span = replace(span, size=next_size(span, values))
            return replace(self._page(span, values, start + shift, wanted, backward), lost=lost)
        raise self._too_busy()

    def _read_by_tail(self, span: ListSpan, count: int, backward: bool) -> Page[ListSpan]:
        """The entries have the places that they had when the span was last followed."""
        lost, slack = False, 0
        for _ in range(20):
            tail = span.tail
            assert tail
            names, wanted = tail.names, min(fitting(span.size, count), span.count)
            start = span.arrivals if backward else span.arrivals + span.count - wanted
            length, (near, values) = self._view.read(
                span.turn,
                (tail.behind, max(1, len(names) // DIGEST + slack)),
                (start, wanted + slack + 1),
            )
            if slack:
                shift = _shift_of(names, digests(near), length - span.length, slack)
            else:
                shift = 0 if length == span.length and digests(near) == names else None
            if shift is not None or not span.count:
                values = values[shift or 0 :][:wanted]
                left = min(span.count, max(0, length - (shift or 0) - span.arrivals))
                span = replace(span, count=left, size=next_size(span, values))
                return replace(self._page(span, values[:left], start, wanted, backward), lost=lost)
            span, unsure = follow(self._view, span, tail)
            lost, slack = lost or unsure, fitting(span.size, max(16, slack * 4))
        raise self._too_busy()

    def settle(self, span: ListSpan, backward: bool = False) -> tuple[ListSpan | None, bool]:
        """Finds the span again. One that is only read may be guessed more freely than in markers.settle."""
        if span.tail:
            return follow(self._view, span, span.tail)
        settled, guessed = settle(self._view, span)
        if settled or span.firm or span.reach:
            return settled, guessed
        place = self._find_visited(span, 0, inf)
        if place is not None and backward:
            fresh = self.open(skip=place[0] + 1)
            return fresh and replace(fresh, count=min(fresh.count, span.count)), False
        if place is not None:
            return self._ending_before(span, place[0]), False
        if self.bin.head is None and (fresh := self.open()):
            # The marker may have stood at the consuming end. Keep the place counted from the left.
            count = fresh.count - span.ahead
            return (replace(fresh, count=min(count, span.count)) if count > 0 else None), False
        return self._without_its_newest(span), False

    def _ending_before(self, span: ListSpan, position: int) -> ListSpan | None:
        """A new span of at most as many elements as another, from a position toward the tail."""
        count = min(span.count, position)
        fresh = self.open(skip=position - count) if count else None
        return fresh and replace(fresh, count=count, visited=span.visited)

    def _without_its_newest(self, span: ListSpan) -> ListSpan | None:
        """Drops the span's newest elements, when all that is left of its marker is bodies that repeat."""
        for removed in range(1, min(len(span.marker) // DIGEST, span.count)):
            shorter = replace(
                span,
                count=span.count - removed,
                marker=span.marker[removed * DIGEST :],
                inset=0,
                length=span.length - removed,
            )
            if settled := settle(self._view, replace(shorter, reach=1))[0]:
                return replace(settled, reach=0)
        return None

    def _at_its_place(self, span: ListSpan, ahead: int, beyond: Sequence[bytes]) -> ListSpan:
        """A span is counted from its marker, so removals and insertions inside it move its other end.

        `ahead` is how many elements stood before that end at the last look; `beyond` has the one there now.
        """
        if span.reach and span.ahead > ahead:
            return replace(span, count=span.count + span.ahead - ahead)
        if not span.visited or span.ahead == ahead or (beyond and span.visited.startswith(digest(beyond[0]))):
            return span
        edge, slid = span.arrivals + span.count, abs(ahead - span.ahead)
        place = self._find_visited(span, max(span.arrivals, edge - slid), edge + slid + 1)
        if place is None:
            return span
        arrived = max(0, place[1] - span.length)
        return replace(span, count=max(0, place[0] - arrived - span.arrivals), visited="")

    def _find_visited(self, span: ListSpan, start: int, stop: float) -> tuple[int, int] | None:
        """The position of the last visited element that is still there, and the list's length."""
        ranks = {name: rank for rank, name in enumerate(split(span.visited))}
        windows = self._view.windows(span, start, stop) if ranks else ()
        found = [
            (ranks[names[:DIGEST]], -at, length) for at, length, names in windows if names[:DIGEST] in ranks
        ]
        return (-min(found)[1], min(found)[2]) if found else None

    def _page(
        self, span: ListSpan, values: list[bytes], start: int, wanted: int, backward: bool
    ) -> Page[ListSpan]:
        """`values` stand from the position `start` on, newest first."""
        visiting = values[:wanted] if backward else values[:wanted][::-1]

        def position(at: int) -> int:
            return start + (at if backward else len(visiting) - 1 - at)

        def entry(at: int) -> Entry:
            return self._entry(visiting[at], position(at), span.length)

        def through(origin: ListSpan, count: int, picks: Sequence[int]) -> ListSpan:
            last = picks[-1]
            # Another operation may remove what does not match, so the matches make the best spare markers.
            marks = spare_marker_fields((last - at, digest(visiting[at])) for at in picks[-64:])
            marker = marker_fields(visiting[max(0, last + 1 - MARKER_LENGTH) : last + 1][::-1])
            now = replace(origin, count=count, arrivals=position(last), length=span.length, tail=span.tail)
            return replace(now, **marker, **marks)

        def rest(visited: int, removed: int) -> ListSpan | None:
            if visited >= span.count:
                return None
            left = replace(span, count=span.count - visited, length=span.length - removed)
            if not visited:
                return left
            if not backward:
                return replace(left, visited="" if removed else _last_visited(visiting, visited))
            marks = spare_marker_fields(
                (at - visited, name)
                for at, name in spare_markers_of(span)
                if span.spare_markers and at >= visited
            )
            marker = {} if span.tail else marker_fields(values[visited : visited + MARKER_LENGTH])
            passed = "" if removed else _last_visited(visiting, visited)
            return replace(
                left, arrivals=span.arrivals + visited - removed, visited=passed, **marker, **marks
            )

        return Page(visiting, entry, rest, through)

    def _entry(self, value: bytes, position: int, length: int) -> Entry:
        return Entry(value, length - 1 - position if self.from_left else position, length)

    def _place(self, message: Ref | Entry) -> int:
        """Nobody takes from a dead list, and arrivals do not change the distance from its head."""
        from_the_right = self.bin.may_rotate and self.bin.head is End.RIGHT
        return message.length - message.index if from_the_right else message.index

    def _guesses(self, refs: Sequence[Ref]) -> Iterable[Entry]:
        length, size = self.measure()
        indexes = sorted({ref.index for ref in refs} | {ref.index + length - ref.length for ref in refs})
        positions = [
            length - 1 - index if self.from_left else index for index in indexes if 0 <= index < length
        ]
        step = fitting(size)
        for at in range(0, len(positions), step):
            some = positions[at : at + step]
            _, replies = self._view.read(None, *((position, 1) for position in some))
            for position, values in zip(some, replies, strict=True):
                if values:
                    yield self._entry(values[0], position, length)

    def _nearby(self, ref: Ref) -> Iterator[Entry]:
        """Yields the entries around where a ref would stand with no arrivals, and with no departures."""
        length, size = self.measure()
        step, was = fitting(size), ref.length - 1 - ref.index if self.from_left else ref.index
        centres = [min(max(0, position), length) // step for position in (was, was + length - ref.length)]
        pages = [
            centre + sign * distance for distance in range(NEARBY) for centre in centres for sign in (1, -1)
        ]
        for page in dict.fromkeys(page for page in pages if 0 <= page * step < length):
            now, (values,) = self._view.read(None, (page * step, step))
            yield from (self._entry(value, page * step + at, now) for at, value in enumerate(values))


def _shift(span: ListSpan, window: str, inset: int, length: int, slack: int) -> int | None:
    """How many elements have arrived since the last look, if the window's digests show it."""
    shifts = _likeliest_first(length - span.length, slack)
    return next((shift for shift in shifts if marker_fits(span, window[shift * DIGEST :], inset)), None)


def _shift_of(names: str, window: str, grown: int, slack: int) -> int | None:
    """How far a run of digests has moved into a window. Consumers may have taken the oldest of them."""
    for shift in _likeliest_first(grown, slack):
        if names.startswith(window[shift * DIGEST : shift * DIGEST + len(names)]):
            return shift
    return None


def _likeliest_first(grown: int, slack: int) -> Iterable[int]:
    """Equal bodies can fit at several shifts. The likeliest is the one that needs the fewest departures."""
    least = max(0, grown)
    return chain(range(least, slack + 1), range(least)) if least <= slack else ()


def _last_visited(values: Sequence[bytes], visited: int) -> str:
    """Returns the digests of the last visited elements, unless their bodies repeat."""
    last = values[max(0, visited - MARKER_LENGTH) : visited][::-1]
    return "" if values.count(last[0]) > 1 else digests(value for value in last if last.count(value) == 1)
