"""A plan: an order that has been checked and bounded, complete enough for any worker to resume."""

from dataclasses import dataclass

from queues.broker.readers.spans import Count, Span
from queues.browse.selection import NO_FILTER
from queues.messages.search import Filter
from queues.model.message import Ref
from queues.model.queue import Bin, Queue, State

UNDO = "undo"

COSTLY = 10**9
"""Messages times the length of their list, beyond which working on each in its place takes too long."""


@dataclass(frozen=True)
class Leg:
    """The part of a plan that lies in one bin."""

    part: Count
    span: Span


@dataclass(frozen=True)
class Tally:
    """A filter's count while it is under way."""

    leg: Count = 0
    span: Span | None = None
    visited: Count = 0
    """In this leg."""
    scanned: Count = 0
    narrowed: tuple[Leg, ...] = ()
    """The legs so far, each ending at its last match."""


@dataclass(frozen=True)
class Bounds:
    """What a confirmation counted. Sent back with the order, it spares whatever has arrived since."""

    legs: tuple[Leg, ...]
    total: Count = 0
    tally: Tally | None = None
    filter: Filter = NO_FILTER
    """With its times fixed, since "2h" means another moment at every request."""


@dataclass(frozen=True)
class Target:
    queue: Queue
    state: State

    @property
    def bin(self) -> Bin:
        return self.queue.bins[self.state][0]


@dataclass(frozen=True)
class Plan:
    action: str
    queue: Queue
    state: State
    total: int = 0
    each: int = 0
    """About how many bytes one message holds."""
    refs: tuple[Ref, ...] = ()
    legs: tuple[Leg, ...] = ()
    filter: Filter = NO_FILTER
    limit: int | None = None
    tally: Tally | None = None
    """Set while `total` is only the count so far."""
    target: Target | None = None
    upload: str | None = None
    """The stored lines that an edit or an add writes."""
    rate: float | None = None
    max_depth: int | None = None
    consumer: str | None = None
    idle: float = 0
    caveats: tuple[str, ...] = ()
    whole: bool = False
    """All of a bin that can be taken in one step. With no legs, whatever it holds by then."""
    backward: bool = False
    front: bool = False
    trash: bool = False
    in_place: bool = False
    """An undo puts each message back behind its old neighbour, not at the front."""
    sift: bool = False
    """Unselected messages are set aside and put back at the end, so that all work is at the head."""
    dead_before: int = 0
    """How many dead letters there were, from which to tell how many have arrived since."""

    @property
    def bins(self) -> tuple[Bin, ...]:
        return self.queue.bins[self.state]

    @property
    def size(self) -> int:
        return self.total * self.each

    @property
    def scope(self) -> int:
        """How many messages the legs hold, selected or not."""
        return sum(leg.span.count for leg in self.legs)

    @property
    def bounds(self) -> Bounds:
        return Bounds(self.legs, self.total, self.tally, self.filter)
