"""A plan: a request that has been checked and counted, complete enough for any worker to resume."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from queues.broker.client import Client
from queues.broker.progress import Progress
from queues.broker.readers.spans import Count, Span, WriteCount
from queues.browse.selection import NO_FILTER, Selection, bins_of_state
from queues.catalog.catalog import Catalog
from queues.layouts.base import Intent
from queues.messages.search import Filter
from queues.model.message import Ref
from queues.model.queue import Bin, End, Queue, Scores, State

UNDO = "undo"
COSTLY = 10**9
"""Messages times the length of their list, beyond which working on each in its place takes too long."""
MOST_IN_BULK = 1_000_000
"""The bulk strategy lists its ids in memory."""


class Strategy(StrEnum):
    """How a plan is carried out. steps/registry.py names the code of each."""

    PURGE = "purge"
    SHIFT = "shift"
    BULK = "bulk"
    PICK = "pick"
    ROTATE = "rotate"
    REFS = "refs"
    EDIT = "edit"
    ADD = "add"
    CONTROL = "control"
    JOIN = "join"
    RESTORE = "restore"
    REINSERT = "reinsert"
    RECALL = "recall"


@dataclass(frozen=True)
class KeyRange:
    """The part of a plan that lies in one bin. Once it is counted, `newest` and `older` say what it holds."""

    part: Count
    span: Span
    newest: dict[str, int] = field(default_factory=dict)
    """How often each digest stands among the newest selected messages."""
    older: Span | None = None
    """The rest of the span. In a list it ends with a body that is not among those."""
    oldest: str = ""
    """In a list that is counted from its head: short digests of the first of `older`."""
    listing: str = ""
    """In a sorted set: the id under which the store holds the digests of the span's members."""
    writes: WriteCount | None = None
    """In a sorted set: Redis's count of writes, as of before it was counted."""
    depth: Count = 0
    """For a trim of the newest: how many messages of this bin stay."""


@dataclass(frozen=True)
class PartialCount:
    """A filter's count while it is under way."""

    position: Count = 0
    """The index of the key range that is being counted."""
    span: Span | None = None
    visited: Count = 0
    """How many messages of the current key range have been read."""
    scanned: Count = 0
    narrowed: tuple[KeyRange, ...] = ()
    """The key ranges so far, each ending at its last match."""


@dataclass(frozen=True)
class Forecast:
    """The selected messages that a confirmation found would not move, or would move at a risk."""

    refused: dict[str, int] = field(default_factory=dict)
    """How many for each reason, the commonest first."""
    gone: Count = 0
    unchecked: Count = 0
    """How many there was no time to check."""
    risks: dict[str, int] = field(default_factory=dict)
    """How many have each risk, accepted or not."""

    @property
    def staying(self) -> int:
        return sum(self.refused.values())

    def with_the_rest(self, progress: Progress, left: int) -> Progress:
        """Counts the refusals among those that are `left` once the confirmed number have moved."""
        refused = max(progress.refused, min(self.staying, progress.refused + left))
        return replace(progress, refused=refused, reason=progress.reason or next(iter(self.refused), None))


@dataclass(frozen=True)
class Confirmation:
    """What a confirmation counted. It is sent back with the request, so later arrivals are spared."""

    key_ranges: tuple[KeyRange, ...]
    total: Count = 0
    partial_count: PartialCount | None = None
    filter: Filter = NO_FILTER
    """With its times fixed, since "2h" means another moment at every request."""
    heads: tuple[End | None, ...] = ()
    """The ends from which the bins were counted."""
    untimed: Count = 0
    pause_found: str = ""
    """For a pause or resume: the pause that was in force when it was planned."""
    forecast: Forecast = field(default_factory=Forecast)


@dataclass(frozen=True)
class Target:
    queue: Queue
    state: State

    @property
    def bin(self) -> Bin:
        return self.queue.bins[self.state][0]

    @property
    def is_unseen(self) -> bool:
        """Tells whether the target is a key of waiting messages that qdeck has never seen in Redis."""
        return self.state is self.queue.home and self.queue.needs_confirmation


@dataclass(frozen=True)
class Plan:
    action: str
    queue: Queue
    state: State
    total: int = 0
    each: int = 0
    """About how many bytes one message holds."""
    strategy: Strategy | None = None
    """Chosen once, when the count is complete."""
    undo: Strategy | None = None
    """How the trash's records go back. None if nothing is kept."""
    refs: tuple[Ref, ...] = ()
    key_ranges: tuple[KeyRange, ...] = ()
    filter: Filter = NO_FILTER
    limit: int | None = None
    keep: int | None = None
    partial_count: PartialCount | None = None
    """Set while `total` is only the count so far."""
    target: Target | None = None
    target_unseen: bool = False
    """Its key has never been seen, so somebody must confirm it."""
    upload: str | None = None
    """The stored lines that an edit or an add writes."""
    rate: float | None = None
    max_depth: int | None = None
    stop_if_failing: bool = False
    accepts_risk: bool = False
    start_at: float | None = None
    consumer: str | None = None
    idle: float = 0
    subject: str | None = None
    """The name of the worker or the schedule that it is about."""
    resume_after: float | None = None
    pause_mark: str = ""
    pause_found: str = ""
    """For a pause or resume: the pause that was in force when it was planned."""
    caveats: tuple[str, ...] = ()
    front: bool = False
    backward: bool = False
    """It takes the newest first."""
    mirrored: bool = False
    """For an undo: the records were made with the left end taken for the head, and it is the right."""
    ttls: dict[int, int] = field(default_factory=dict)
    """For an undo, by part: the seconds that a bin had left to live."""
    keeps_copy: bool = False
    """Of the dead letters that it requeues."""
    notes_removals: bool = False
    """Requeued messages may be among those that it removes, so it notes each."""
    cap: int | None = None
    """The length to which the application is known to trim the target."""
    policy_id: str | None = None
    policy_filter: Filter = NO_FILTER
    """Which dead letters that policy takes."""
    recalls: tuple[str, ...] = ()
    """For the undo of requeues: their ids, newest first."""
    restores_taken: bool = False
    total_is_bound: bool = False
    """`total` is the most that there can be."""
    dead_before: int = 0
    """How many dead letters there were, from which to tell how many have arrived since."""
    untimed: int = 0
    """How many messages a time filter left out only because they have no time."""
    forecast: Forecast = field(default_factory=Forecast)

    @property
    def moving(self) -> int:
        """The count that a confirmation shows. No more than this are changed."""
        return self.total - self.forecast.staying - self.forecast.gone

    @property
    def bins(self) -> tuple[Bin, ...]:
        return bins_of_state(self.queue, self.state)

    @property
    def paced(self) -> bool:
        return bool(self.rate or self.max_depth)

    @property
    def fills_queue(self) -> bool:
        """It adds to the messages that workers take."""
        target = self.target
        if not target or target.state is not target.queue.home:
            return False
        if self.strategy is Strategy.ADD:
            return True
        return self.strategy is not Strategy.EDIT and target.bin not in self.bins

    @property
    def requeues(self) -> bool:
        """It gives dead letters, or what a policy recovers, to their queue's workers once more."""
        recovers = self.state is State.ACTIVE and self.policy_id is not None
        own_queue = self.target is not None and self.target.queue.id == self.queue.id
        return self.fills_queue and own_queue and (self.state is State.DEAD or recovers)

    @property
    def expected(self) -> Filter:
        """Returns the filter that these messages would probably match if they died again."""
        return self.policy_filter if self.policy_id else self.filter

    @property
    def source(self) -> Bin:
        """The first bin that it takes from. Its receipt is kept beside it."""
        return self.queue.bins[self.queue.home if self.strategy is Strategy.RECALL else self.state][0]

    @property
    def to_the_back(self) -> bool:
        """Waiting messages go behind the others in their own bin."""
        if self.front or not self.target or self.strategy in (Strategy.ADD, Strategy.EDIT):
            return False
        return self.state is self.target.state is State.WAITING and self.target.queue.id == self.queue.id

    @property
    def in_arrival_order(self) -> bool:
        """Of sorted sets: an arrival is scored with its time, and so stands behind all the others."""
        return self.state is State.DEAD and all(bin.scores is not Scores.PRIORITY for bin in self.bins)

    @property
    def drops_newest(self) -> bool:
        return self.backward and not self.front

    @property
    def size(self) -> int:
        return self.total * self.each

    @property
    def scope(self) -> int:
        """How many messages the key ranges hold, selected or not."""
        return sum(key_range.span.count for key_range in self.key_ranges)

    @property
    def confirmation(self) -> Confirmation:
        heads = tuple(bin.head for bin in self.bins)
        return Confirmation(
            self.key_ranges,
            self.total,
            self.partial_count,
            self.filter,
            heads,
            self.untimed,
            self.pause_found,
            self.forecast,
        )

    def finished(self, progress: Progress) -> Progress:
        """Ends the progress. Whatever was counted and has not been found counts as gone."""
        gone = max(0, self.total - progress.changed - progress.refused)
        return replace(progress, finished=True, span=None, gone=gone)

    def selection(self, catalog: Catalog) -> Selection:
        return Selection.of(catalog, self.queue, self.state, self.filter)

    def intent(self, client: Client, bin: Bin) -> Intent:
        """Returns what a layout needs to know to describe the changes in one of the bins."""
        target, filter = self.target.bin if self.target else None, self.filter
        return Intent(
            client,
            self.queue,
            self.state,
            bin,
            self.front,
            target,
            self.consumer,
            self.idle,
            filter.worker,
            filter.held_for,
        )
