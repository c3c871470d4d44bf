"""A span is the unread part of what a bin held at some moment.

It bounds an operation to what was there when it began, and keeps a reader's place while producers
and consumers shift the bin.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Annotated

from pydantic import AliasChoices, Field

BATCH = 1000
BATCH_BYTES = 1_000_000

Count = Annotated[int, Field(ge=0, lt=2**40)]
StreamId = Annotated[str, Field(pattern=r"^(-|\(?\d+-\d+)$")]


def also_read_as(name: str, released_name: str) -> object:
    """Lets a field be read under its released name. Receipts are in Redis, where no migration reaches."""
    return Field(validation_alias=AliasChoices(name, released_name))


@dataclass(frozen=True)
class WriteCount:
    """How many writes a Redis node has had since its last snapshot, which was at the time `since`."""

    since: str
    count: int


@dataclass(frozen=True)
class Tail:
    """The newest elements of a list whose bodies repeat; see tails.py."""

    names: str
    """Their digests, newest first."""
    writes: WriteCount | None = None
    """Redis's count of writes just before they were read."""
    behind: Count = 0
    """How many elements stood behind them at the last look."""
    unconsumed: bool = False
    """No worker takes from this list, so growth is taken for arrivals wherever the bodies agree."""
    either_end: bool = False
    """It is not known at which end producers push."""


@dataclass(frozen=True)
class ListSpan:
    """`count` neighbouring elements, found again by the bytes of the newest of them."""

    count: Count
    size: Count
    """A generous guess at the bytes in one element."""
    marker: Annotated[str, Field(min_length=16, max_length=128), also_read_as("marker", "anchor")]
    """Digests of the newest elements, newest first."""
    arrivals: Count
    """How many elements stood behind the span at the last look."""
    length: Count
    inset: Count = 0
    """So many of the marker's elements are large, and are not read while the others are there."""
    spare_markers: Annotated[str, also_read_as("spare_markers", "landmarks")] = ""
    """Digests of more elements, newest first, for when somebody removes the marker."""
    offsets: tuple[Count, ...] = ()
    """How far each spare marker stands from the newest element."""
    visited: str = ""
    """Digests of the elements that a walk read last, the very last first."""
    firm: bool = False
    """It is an operation's bound, so it may lose elements but never gain any."""
    upcoming: str = ""
    """For a firm span: digests of its oldest elements, which tell them from any pushed in front."""
    busy: bool = False
    """It has had arrivals, so each read allows for more."""
    reach: Count = 0
    """How far to search for a marker that has moved. 0 is the whole list."""
    turn: str = ""
    """The holder of the stalled rotation during which it was opened, if any."""
    mean: Count = 0
    """The bytes in an average element, below which `size` never falls."""
    tail: Tail | None = None
    """If given, the span is found again by this and not by its marker."""

    @property
    def ahead(self) -> int:
        """How many elements stood between it and the head at the last look."""
        return max(0, self.length - self.arrivals - self.count)


@dataclass(frozen=True)
class Bound:
    """A point in a sorted set's order: just before `member` among those of its score."""

    score: str
    member: bytes | None
    """None stands after every member of the score."""


@dataclass(frozen=True)
class ZsetSpan:
    """At most `count` members between two points."""

    count: Count
    size: Count
    low: Bound
    high: Bound
    rank: Count = 0
    """Where the next read probably starts."""
    mean: Count = 0


@dataclass(frozen=True)
class StreamSpan:
    """At most `count` entries between two ids."""

    count: Count
    size: Count
    first: StreamId
    last: StreamId
    before: Count
    length: Count
    group: bytes = b""
    ends: tuple[tuple[bytes, StreamId], ...] = ()
    """For pending entries: each group, with the last id that it had been given."""
    mean: Count = 0


@dataclass(frozen=True)
class ViewSpan:
    cursor: str
    skip: Count
    before: Count
    count: Count = 0
    size: Count = 0


Span = ListSpan | ZsetSpan | StreamSpan | ViewSpan


def tail_of(span: Span | None) -> Tail | None:
    return span.tail if isinstance(span, ListSpan) else None


def fitting(size: int, count: int = BATCH) -> int:
    """How many elements of a size make one batch."""
    return max(1, min(count, BATCH_BYTES // max(size, 1)))


def next_size(span: ListSpan | ZsetSpan | StreamSpan, values: Sequence[bytes]) -> int:
    """Guesses the size of the next elements. The guess rises at once after large ones, and falls slowly."""
    return max(span.mean, span.size * 3 // 4, sum(map(len, values)) // max(len(values), 1))


def fit_in_budget(sizes: Iterable[int]) -> int:
    """How many of the first of some messages make one batch. A larger one goes alone."""
    count = 0
    for total in accumulate(sizes):
        if count and total > BATCH_BYTES:
            break
        count += 1
    return count
