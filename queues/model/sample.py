"""What the sampler finds out about a server and its queues."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from queues.model.keys import key_text
from queues.model.queue import KeyUse, Queue, State
from queues.model.worker import Holding


@dataclass(frozen=True, slots=True)
class Head:
    """The message at an end that workers may take from."""

    digest: str
    size: int
    since: float
    seen: float
    """It has stood there at least from `since` to `seen`."""
    time: float | None = None
    group: str | None = None
    """In a stream with several consumer groups, the one whose next entry it is."""


class Delta(NamedTuple):
    """What happened in a bin between two looks at it."""

    seconds: float
    arrived: int = 0
    left: int = 0
    exact: bool = True
    """If not, both counts are lower bounds."""
    push: str | None = None
    """The end of a list where messages were seen to arrive."""
    pop: str | None = None
    """The end where messages were seen to leave, as the config spells it."""
    rescored: bool = False
    """A member of a sorted set has a new score."""
    by_counter: bool = False
    """`arrived` comes from a framework's counter, which qdeck's requeues do not raise."""
    leads: bool = False
    """The count of the bin may lag behind removals, so only `arrived` tells what has come."""
    taken: bool = False
    """Workers made progress. A cancelled message has left too, and a retried one has changed the head."""
    inside: bool = False
    """Messages left from the middle."""
    repeated: bool = False
    """A message that left was pushed again."""
    dropped: int = 0
    """Trimmed from a stream before they were read. They are not among `left`."""

    @classmethod
    def at_least(cls, seconds: float, change: int, left: int = 0, **seen: Any) -> "Delta":
        """Returns the smallest counts that explain a change of length, given that so many have left."""
        left = max(left, -change, 0)
        return cls(seconds, left + change, left, False, **{"taken": left > 0, **seen})


@dataclass(frozen=True, slots=True)
class Flow:
    """Messages a minute into and out of the backlog, without qdeck's own moves."""

    inflow: float
    outflow: float
    lower_bound: bool = False

    @property
    def unseen(self) -> bool:
        """No message was seen, though any number may have passed between the polls."""
        return self.lower_bound and not (self.inflow or self.outflow)


class CulpritKind(StrEnum):
    """Which figure of a job type has risen."""

    RUN_TIME = "run_time"
    RUN_TIME_ANYWHERE = "run_time_anywhere"
    """The type's queue is not known, though its workers are likely to serve this one."""
    ARRIVALS = "arrivals"
    SHARE_OF_RUNS = "share_of_runs"


@dataclass(frozen=True, slots=True)
class Culprit:
    """A job type that explains why a backlog grows."""

    name: str
    kind: CulpritKind
    before: float
    now: float


@dataclass(frozen=True, slots=True)
class Rise:
    """A backlog that is growing."""

    since: float
    before: Flow | None = None
    """None if it began before qdeck was watching, or too gradually to tell when."""
    slower: Culprit | None = None
    surged: Culprit | None = None


class LossCause(StrEnum):
    RESTART = "restart"
    """Or a failover."""
    FLUSH = "flush"
    EVICTION = "eviction"


@dataclass(frozen=True, slots=True)
class Loss:
    """Messages that vanished as Redis restarted, failed over, was flushed or evicted keys."""

    at: float
    counts: dict[State, tuple[int, int]]
    """Before and after, for each state that lost some."""
    cause: LossCause = LossCause.RESTART

    @property
    def messages(self) -> int:
        return sum(before - after for before, after in self.counts.values())


@dataclass(frozen=True, slots=True)
class SeenCap:
    """A length to which the application was seen to trim a queue."""

    length: int
    at: float


@dataclass(frozen=True, slots=True)
class Trend:
    """What successive samples show about a queue. It also holds what the next leader needs to go on."""

    backlog: int
    shift: int = 0
    """The messages that operators have added to the backlog, less those that they have removed."""
    rate: float | None = None
    """Messages a minute, in less out. 0 if the two hardly differ; None with too few samples."""
    oldest: float | None = None
    oldest_exact: bool = False
    stalled: float = 0
    """Seconds for which messages have waited, and workers were not seen to take one."""
    stalled_since: float | None = None
    left_at: float | None = None
    """When workers were last seen to take a message."""
    worked_at: float | None = None
    """When workers were last seen to finish a message, or to take one that is not recorded as active."""
    working: bool = False
    """Whether `worked_at` is recent."""
    unrecorded_at: float | None = None
    """When workers last took a message while the framework had no worker on record."""
    usual_pause: float = 0
    """The longest that messages have lately waited between two that left."""
    measured: bool = False
    """Whether the last poll counted exactly what came and went."""
    flow: Flow | None = None
    """The recent rates, measured since the start of any rise or stall."""
    rise: Rise | None = None
    capped: bool = False
    """Whether messages keep arriving while trimming holds the queue at one length."""
    seen_cap: SeenCap | None = None
    """The length at which it was last held so."""
    held: float | None = None
    """Seconds for which the oldest active message has been held, at least. None where that is not known."""
    overdue_for: float | None = None
    """Seconds since the earliest delayed message fell due. None where that is not known."""


@dataclass(frozen=True, slots=True)
class DeathSurge:
    """Far more die in a minute than did before."""

    since: float
    found_at: float
    before: float
    now: float


@dataclass(frozen=True, slots=True)
class DeathPace:
    """How a queue's messages have died since a time before which none did."""

    since: float
    at: float
    minutes: tuple[float, ...]
    """The deaths in each of the latest minutes, counted from `since`. The last is the one that holds `at`."""
    seen_to_begin: bool = False
    steady_rate: float | None = None
    """How many die in a minute, if that is a steady trickle."""
    surge: DeathSurge | None = None
    became_usual: bool = False
    """The last surge ended only because it had lasted so long."""


@dataclass(frozen=True, slots=True)
class Deaths:
    """A queue's new dead letters, without qdeck's own moves."""

    new: int = 0
    """How many have died since the last ten minutes in which none did."""
    last_at: float | None = None
    rate: float | None = None
    """How many die in a minute. None with too few samples."""
    pace: DeathPace | None = None


@dataclass(frozen=True, slots=True)
class StuckParents:
    """Jobs that wait for a child which will never complete by itself."""

    count: int
    is_lower_bound: bool = False


@dataclass(frozen=True, slots=True)
class QueueStats:
    """One queue in a sample. A state that is unknown or does not apply has no count."""

    server: str
    layout: str
    name: str
    id: str
    configured: bool = False
    use: KeyUse = KeyUse.QUEUE
    counts: dict[State, int] = field(default_factory=dict)
    overdue: int | None = None
    error: str | None = None
    backlog: int | None = None
    """What workers could take now: the waiting messages, or in a lone delayed set the overdue ones."""
    backlog_is_lower_bound: bool = False
    """If it is, `counts` has no entry for the waiting messages."""
    heads: tuple[Head, ...] = ()
    earliest: float | None = None
    """Where messages have priorities: the earliest time of those at either end of the line."""
    delta: Delta | None = None
    """What came to the backlog and left it since the last poll. The tracker uses it, and it is not stored."""
    dead_delta: Delta | None = None
    held: Head | None = None
    """The active message that has stood longest. It has a time only if it was there at the first poll."""
    holdings: tuple[Holding, ...] = ()
    due_since: float | None = None
    """When the earliest delayed message is due, or fell due."""
    trend: Trend | None = None
    deaths: Deaths | None = None
    loss: Loss | None = None
    workers: int | None = None
    """Live workers, where the framework records them."""
    gone: int = 0
    """Workers that are still on record, and known to have died."""
    stranded: int = 0
    """Active messages that no worker is running, because the one that took them has gone."""
    unseen_key: str | None = None
    """Its main key, if that has never been seen in Redis."""
    paused: bool = False
    requeues: bool = True
    """Whether its dead letters can be requeued."""
    elsewhere: tuple[State, ...] = ()
    family: str | None = None
    pop: str | None = None
    contradiction: str | None = None
    """A warning that Redis shows something other than the config, or a framework's own record, says."""
    dead_attached: bool = False
    stuck_parents: StuckParents | None = None
    running: int = 0
    """Jobs that workers are heard to run, where Redis may not list them as active."""
    is_partly_counted: bool = False
    """It has delayed or active messages in Redis that could not be counted."""
    has_own_scheduler: bool = False
    """A process other than its workers moves due jobs into the line."""
    acts_as_queue: bool = False
    """It is unsure, and yet gets a queue's alerts."""

    @property
    def stuck(self) -> int:
        """The messages that a long hold affects: one, or all active ones if workers finish none."""
        return 1 if self.trend and self.trend.working else self.counts.get(State.ACTIVE) or 1

    @classmethod
    def of(cls, queue: Queue, use: KeyUse | None = None, **values: Any) -> "QueueStats":
        kept = {state for state in (State.DELAYED, State.ACTIVE) if queue.bins.get(state)}
        values.setdefault("acts_as_queue", queue.acts_as_queue)
        return cls(
            queue.server,
            queue.layout,
            queue.name,
            queue.id,
            queue.configured,
            use or queue.use,
            requeues=queue.requeues,
            elsewhere=queue.elsewhere,
            family=queue.family,
            pop=queue.pop,
            contradiction=queue.contradiction,
            dead_attached=queue.dead_attached,
            unseen_key=None if queue.seen else key_text(queue.bins[queue.home][0].key),
            is_partly_counted=not kept.issubset(values.get("counts", ())),
            **values,
        )


@dataclass(frozen=True)
class Replication:
    """What a replica says of its primary. Without INFO, nothing of it is known."""

    primary: str | None = None
    is_linked: bool | None = None


@dataclass(frozen=True)
class Vitals:
    """What INFO says that bears on the safety of queues."""

    version: str
    used: int
    limit: int
    policy: str
    evicted: int
    blocked: int
    appending: bool
    save_failed: bool
    run_id: str = ""
    """Changes with a restart or a failover."""
    rate: float | None = None
    """Bytes a minute, as a trend's rate."""
    replication: Replication | None = None
    """None for a primary."""
    databases: tuple[tuple[int, int], ...] = ()
    """The number of each database that holds keys, and how many it holds."""


class Calls(NamedTuple):
    """How often the server has run LTRIM, any command that pops from a list, and FLUSHDB or FLUSHALL."""

    trims: int
    pops: int
    flushes: int = 0
    removals: int = 0
    """Any other command by which a worker takes a message from a list, a sorted set or a stream."""


@dataclass(frozen=True, slots=True)
class FiringAlert:
    """A rule that is firing for one queue, described with the present numbers."""

    text: str
    since: float
    about_backlog: bool = False
    """Whether its text is shown together with the reason why the backlog stands or grows."""
    told_by_reason: bool = False
    """Whether that reason already says all that the text does."""
    affected: int = 0
    """How many messages it is about."""
    type_id: int | None = None
    """The job type that it is about."""


class ChangeKind(StrEnum):
    FAILING = "failing"
    SLOW = "slow"


@dataclass(frozen=True, slots=True)
class TypeChange:
    """A job type has become worse than its own past. A level is a share of failures, or a run's seconds."""

    type_id: int
    kind: ChangeKind
    since: float
    """The start of the minute in which it began."""
    before: float
    now: float
    runs_to_tell: int
    """How many runs at the earlier level show that it is over."""
    until: float | None = None
    became_usual: bool = False
    """It ended only because it had lasted so long."""
    from_the_start: bool = False
    """The type has been like this since its first runs, so `before` is only assumed."""

    def covers(self, minute: float) -> bool:
        """Tells whether a minute says nothing of the type's usual level."""
        begun = self.became_usual or minute >= self.since
        return begun and (self.until is None or minute < self.until)


_REVISIONS = count(1)


def new_revision() -> int:
    """Returns a number for `Sample.revisions` that this process has not used before. It is never 0."""
    return next(_REVISIONS)


@dataclass(frozen=True)
class Sample:
    """The queues of one server at one instant. With an error, the figures are the last good ones."""

    at: float
    good_at: float | None
    queue_stats: tuple[QueueStats, ...]
    error: str | None = None
    notes: tuple[str, ...] = ()
    """Trouble that leaves the counts good."""
    calls: Calls | None = None
    took: float = 0
    recorded_at: float | None = None
    """If a worker has sampled for itself because the stored sample is stale, the time of the stored one."""
    vitals: Vitals | None = None
    scanned: float | None = None
    """The share of the keys that discovery has been through. None once it has finished a pass."""
    resting: bool = False
    """Whether idle queues were skipped because nobody was looking, so that their figures are older."""
    firing_alerts: dict[str, dict[str, FiringAlert]] = field(default_factory=dict)
    """The alerts that are firing: by queue id, or "" for the server itself; then by rule id.

    Those on job types whose queue is not known are under the `unqueued_id` of their layout.
    """
    type_changes: tuple[TypeChange, ...] = ()
    revisions: dict[str, int] = field(default_factory=dict, compare=False, repr=False)
    """By queue id. A queue that has the same revision in two samples was not sampled again in between.

    Whatever works on each sample can then skip it. A queue with no revision counts as newly sampled.
    Revisions mean something only within one process, so they are not stored.
    """

    @cached_property
    def by_id(self) -> dict[str, QueueStats]:
        return {stats.id: stats for stats in self.queue_stats}

    def of_layout(self, layout: str) -> list[QueueStats]:
        return [stats for stats in self.queue_stats if stats.layout == layout]
