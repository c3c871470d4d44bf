"""Counting the arrivals in a list whose bodies repeat, where a span's short marker would fit in many places.

The span remembers the list's newest elements instead, and how many stand behind those tells how many have
arrived. If even that many could fit by chance, as when all bodies are equal, Redis's count of its writes
gives the most that can have arrived. lua/shared/tail.lua applies the same rules inside a batch.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from queues.broker.readers.markers import DIGEST, ListView, digests, split
from queues.broker.readers.spans import ListSpan, Tail, WriteCount, fitting

REMEMBERED = 500
LEAST_ELEMENTS, LEAST_CHANGES = 24, 8
"""A run with fewer elements, or fewer changes from one body to another, may come up again by chance."""


def newest_elements(view: ListView, span: ListSpan) -> tuple[int, Sequence[bytes]]:
    """The list's length, and as many of its newest elements as a span remembers."""
    length, (values,) = view.read(span.turn, (0, fitting(span.size * 4, REMEMBERED)))
    return length, values


def is_distinctive(names: str) -> bool:
    """Whether a run of digests is too long and irregular to come up twice."""
    each = split(names)
    changes = sum(one != other for one, other in pairwise(each))
    periodic = names.find(names[: len(each) // 2 * DIGEST], DIGEST) >= 0
    return len(each) >= LEAST_ELEMENTS and changes >= LEAST_CHANGES and not periodic


def follow(view: ListView, span: ListSpan, tail: Tail) -> tuple[ListSpan, bool]:
    """The span as it stands now; and whether it had to be cut short, to be sure that it holds no arrival."""
    if found := _find(view, span, tail):
        position, length = found
        return _moved(span, position - tail.behind, length, replace(tail, behind=position)), False
    writes = view.writes()
    length, newest = newest_elements(view, span)
    most = _most_arrivals(tail, view.writes(), length - span.length)
    fresh = replace(tail, names=digests(newest), behind=0, writes=writes)
    return _moved(span, length if most is None else most, length, fresh), most != 0


def _find(view: ListView, span: ListSpan, tail: Tail) -> tuple[int, int] | None:
    """The position of the remembered elements, and the list's length, if there is no doubt of them."""
    width, slack = len(tail.names) // DIGEST, fitting(span.size * 4, 256)
    expected = max(0, view.read(span.turn)[0] - span.length)
    length, (window,) = view.read(span.turn, (tail.behind + expected, width + slack))
    grown = length - span.length
    none_left = grown == 0 or (grown > 0 and tail.unconsumed)
    if none_left and grown >= expected and digests(window[grown - expected :]).startswith(tail.names):
        return tail.behind + grown, length
    return _search(view, span, tail) if is_distinctive(tail.names) else None


def _search(view: ListView, span: ListSpan, tail: Tail) -> tuple[int, int] | None:
    start, step = tail.behind, fitting(span.size)
    probe = tail.names[: LEAST_ELEMENTS * DIGEST]
    while True:
        length, (values,) = view.read(span.turn, (start, step + len(tail.names) // DIGEST))
        names = digests(values)
        at = names.find(probe)
        while 0 <= at < step * DIGEST:
            # Consumers may have taken the oldest of them.
            left = names[at : at + len(tail.names)]
            if tail.names.startswith(left) and is_distinctive(left):
                return start + at // DIGEST, length
            at = names.find(probe, at + DIGEST)
        if len(values) <= step:
            return None
        start += step


def _most_arrivals(tail: Tail, now: WriteCount | None, grown: int) -> int | None:
    """Each element that is pushed or popped counts as a write. None if there is no bound."""
    if tail.either_end or not (tail.writes and now) or now.since != tail.writes.since:
        return None
    written = now.count - tail.writes.count
    if written < abs(grown):
        return None
    return 0 if written == -grown else written


def _moved(span: ListSpan, arrived: int, length: int, tail: Tail) -> ListSpan:
    arrivals = min(span.arrivals + arrived, length)
    count = min(span.count, length - arrivals)
    return replace(span, count=count, arrivals=arrivals, length=length, tail=tail)
