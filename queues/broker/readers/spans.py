"""A span is the unread part of what a bin held at some moment.

It bounds an operation to what was there when it began, and keeps a reader's place while producers
and consumers shift the bin. Reading needs no script and never writes.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from pydantic import Field

from queues.broker.client import Client
from queues.errors import Conflict, Problem, Unreachable
from queues.model.keys import digest
from queues.model.message import Entry, Ref
from queues.model.queue import Bin, End

BATCH = 1000
BATCH_BYTES = 1_000_000

Count = Annotated[int, Field(ge=0, lt=2**40)]
StreamId = Annotated[str, Field(pattern=r"^(-|\(?\d+-\d+)$")]


@dataclass(frozen=True)
class ListSpan:
    """`count` neighbouring elements, found again by the bytes of the newest of them."""

    count: Count
    size: Count
    """A generous guess at the bytes in one element."""
    anchor: Annotated[str, Field(min_length=16, max_length=128)]
    """Digests of the newest elements, newest first."""
    arrivals: Count
    """How many elements stood behind the anchor at the last look."""
    length: Count
    landmarks: str = ""
    """Digests of more elements, for when somebody removes the anchor."""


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


@dataclass(frozen=True)
class ViewSpan:
    cursor: str
    skip: Count
    before: Count
    count: Count = 0
    size: Count = 0


Span = ListSpan | ZsetSpan | StreamSpan | ViewSpan
S = TypeVar("S", bound=Span)


@dataclass(frozen=True)
class Page(Generic[S]):
    values: list[bytes]
    entry: Callable[[int], Entry]
    """Entries are made on demand, since a search needs few of them."""
    rest: Callable[[int, int], S | None]
    """What is left of the span once so many entries have been visited, and so many of them removed."""
    through: Callable[[S, int, Sequence[int]], S]
    """The span that this walk began with, cut to so many entries, to end at the last of some picks."""

    @property
    def entries(self) -> list[Entry]:
        return [self.entry(at) for at in range(len(self.values))]


class Reader(ABC, Generic[S]):
    """Reads one bin from its head, or backward. An unknown head is taken as the left end."""

    LENGTH: str
    SPAN: type[S]

    def __init__(self, client: Client, bin: Bin) -> None:
        self.client = client
        self.bin = bin
        self.from_left = bin.head is not End.RIGHT

    @abstractmethod
    def open(self, *, skip: int = 0, firm: bool = False) -> S | None:
        """The span of all that the bin holds now but its `skip` newest. A firm span is for an operation."""

    @abstractmethod
    def read(self, span: S, count: int = BATCH, *, backward: bool = False) -> Page[S]:
        """Up to `count` entries. A page may be short, or empty, before the span ends."""

    def covers(self, span: S) -> int | None:
        """The length of the bin, if nothing in it lies outside the span."""
        return None

    def check(self, span: Span | None) -> None:
        """For a span that comes from a request."""
        if span and not isinstance(span, self.SPAN):
            raise Conflict("The queue has changed its type since this page was read. Load it again.")

    def _guesses(self, refs: Sequence[Ref]) -> Iterable[Entry]:
        """Entries that are cheap to read and likely to be those that the refs name."""
        return ()

    def walk(self, span: S | None, *, backward: bool = False) -> Iterator[Entry]:
        while span:
            page = self.read(span, backward=backward)
            yield from page.entries
            span = page.rest(len(page.entries), 0)

    def find(self, refs: Sequence[Ref]) -> dict[Ref, Entry]:
        """Where each ref's message is now: one copy for each ref, and none for one that has gone."""
        found: dict[Ref, Entry] = {}
        at = {(entry.index, digest(entry.value)): entry for entry in self._guesses(refs)}
        for ref in refs:
            if entry := at.pop((ref.index, ref.digest), None):
                found[ref] = entry
        wanted: dict[str, list[Ref]] = {}
        for ref in refs:
            if ref not in found:
                wanted.setdefault(ref.digest, []).append(ref)
        if not wanted:
            return found
        taken = {entry.index for entry in found.values()}
        some = next(iter(wanted.values()))[0]
        backward = (some.index > some.length / 2) == self.from_left
        for entries in (at.values(), self._lazy_walk(backward)):
            for entry in entries:
                name = digest(entry.value)
                if name in wanted and entry.index not in taken:
                    found[wanted[name].pop()] = entry
                    taken.add(entry.index)
                    if not wanted[name]:
                        del wanted[name]
                    if not wanted:
                        return found
        return found

    def _lazy_walk(self, backward: bool) -> Iterator[Entry]:
        yield from self.walk(self.open(), backward=backward)

    def measure(self) -> tuple[int, int]:
        """The bin's length, and the bytes in an average element."""
        key = self.bin.key
        length, memory = self.client.each([(self.LENGTH, key), ("MEMORY", "USAGE", key, "SAMPLES", 1000)])
        if isinstance(length, Problem):
            raise length
        # Without the permission to ask, start small: each page corrects the guess.
        return length, memory // max(length, 1) if isinstance(memory, int) else BATCH_BYTES // 50

    def _too_busy(self) -> Unreachable:
        return Unreachable("The queue changes faster than it can be read. Try again.")


def fitting(size: int, count: int = BATCH) -> int:
    """How many elements of a size make one batch."""
    return max(1, min(count, BATCH_BYTES // max(size, 1)))


def next_size(size: int, values: Sequence[bytes]) -> int:
    """Rises at once after large elements, and falls slowly, since more of them may follow."""
    return max(size * 3 // 4, sum(map(len, values)) // max(len(values), 1))
