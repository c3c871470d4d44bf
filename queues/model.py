"""The nouns that every room shares."""

import hashlib
import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

Argument = bytes | str | int
Command = tuple[Argument, ...]

OWN_PREFIX = b"qdeck:"
"""Starts every key that qdeck makes in a watched Redis."""


class State(StrEnum):
    WAITING = "waiting"
    DELAYED = "delayed"
    ACTIVE = "active"
    DEAD = "dead"
    DONE = "done"


class Role(StrEnum):
    """Each may do all that the one before it may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"

    def covers(self, other: str) -> bool:
        return list(Role).index(self) >= list(Role).index(Role(other))


class Kind(StrEnum):
    """A Redis type, spelled as TYPE answers."""

    LIST = "list"
    ZSET = "zset"
    STREAM = "stream"
    VIEW = "view"
    """No type: messages that a layout gathers from wherever they are, only to be looked at."""


class End(StrEnum):
    """An end of a bin. The left end of a sorted set has the lowest score."""

    LEFT = "left"
    RIGHT = "right"


class Scores(StrEnum):
    """What the scores of a sorted set mean."""

    PRIORITY = "priority"
    SECONDS = "seconds"
    MILLISECONDS = "milliseconds"
    OTHER = "other"
    """They give the order, but are not the message's time."""


@dataclass(frozen=True)
class Bin:
    """One Redis key that holds messages of one state."""

    key: bytes
    kind: Kind
    head: End | None
    """Where the next or oldest message stands. None until somebody has said."""
    scores: Scores | None = None
    shared: bool = False
    """It holds more than this state of this queue, so its length is not the count."""
    pending: bool = False
    """Of a stream: the entries that groups have not acknowledged."""


@dataclass(frozen=True)
class Queue:
    server: str
    layout: str
    name: str
    bins: dict[State, tuple[Bin, ...]]
    configured: bool = False
    seen: bool = True
    """False while the main key has never been seen, so that even its type is a guess."""
    end_fixed: bool = True
    """The consuming end is not an operator's to choose."""
    time_field: str | None = None
    error_field: str | None = None
    id_field: str | None = None
    prefix: bytes = b""
    stem: bytes = b""
    """A framework's name for the queue, as it stands in its keys after the prefix."""
    elsewhere: tuple[State, ...] = ()
    """States that the framework has, but does not keep in Redis."""
    refusals: dict[str, str] = field(default_factory=dict)
    """Why something cannot be done, by "*", "STATE", "ACTION", "STATE:ACTION" or "front"."""
    read_only: bool = False

    def refusal(self, state: str, action: str) -> str | None:
        if self.read_only:
            return "it is marked so in the config"
        return next(filter(None, map(self.refusals.get, ("*", f"{state}:{action}", state, action))), None)

    @property
    def keys(self) -> list[bytes]:
        return [bin.key for bins in self.bins.values() for bin in bins]

    @property
    def evident(self) -> bool:
        """Whether anything but its type says that this is a queue, and not a log or a leaderboard."""
        home = self.bins[self.home][0]
        if home.kind is Kind.VIEW:
            return True
        return self.configured or len(self.bins) > 1 or (self.home is State.WAITING and home.head is not None)

    @cached_property
    def id(self) -> str:
        return digest("\0".join((self.server, self.layout, self.name)).encode())

    @property
    def home(self) -> State:
        """The state that workers take from, and so where a requeue goes."""
        return State.WAITING if State.WAITING in self.bins else next(iter(self.bins))


@dataclass(frozen=True)
class Finding:
    """What discovery learnt about one key. It is remembered, since Redis deletes empty keys."""

    layout: str
    key: bytes
    shape: str


class Entry(NamedTuple):
    """One element of a bin, and where it stood when it was read."""

    value: bytes
    index: int  # type: ignore[assignment]
    """Counted from the left, whichever end is the head."""
    length: int
    score: str | None = None
    """As Redis printed it, so that it goes back unrounded."""
    body: bytes | None = None
    """What the layout shows for it, once that has been read."""


@dataclass(frozen=True)
class Ref:
    """Names one message. The digest is its identity; the rest says where to look first."""

    queue_id: str
    state: State
    part: int
    digest: str
    index: int
    length: int
    score: str | None = None


@dataclass(frozen=True)
class Message:
    ref: Ref
    body: bytes
    preview: str
    """Masked, as is all that follows."""
    error: str | None
    time: float | None
    """When it was sent, died or is due, whichever its state is about."""
    id: str | None
    kind: str | None


@dataclass(frozen=True, slots=True)
class Guard:
    """A read that must give the expected reply, or the message is left where it is."""

    command: Command
    expect: Argument | None
    """For a reply that is a list, its length. An integer reply needs an int, and text needs str or bytes."""
    reason: str

    GONE: ClassVar[str] = ""
    """The reason for a message that is no longer there."""


@dataclass(frozen=True, slots=True)
class Change:
    """What to write as one message leaves its bin. A command's key is its first argument."""

    writes: tuple[Command, ...] = ()
    guards: tuple[Guard, ...] = ()
    stays: bool = False
    """The writes alter the message in place, so it is not removed."""
    refusal: str | None = None
    """Why the message must be left alone."""
    stash: tuple[bytes, ...] = ()
    """A deleted job's own keys. They go to the trash with it, and come back with it."""
    restore: tuple[Command, ...] = ()
    """What else an undo writes, once the keys and the element are back."""


@dataclass(frozen=True)
class Head:
    """The message at an end that workers may take from."""

    digest: str
    size: int
    since: float
    seen: float
    """It stood there from `since` to `seen`, at least."""
    time: float | None = None


@dataclass(frozen=True)
class Trend:
    """What a queue's samples say together. It also carries what the next sampler needs to go on."""

    backlog: int
    shift: int = 0
    """How much of the backlog's change was operators' doing."""
    rate: float | None = None
    """Net messages a minute. 0 if the change is within the noise; None with too few samples."""
    oldest: float | None = None
    oldest_exact: bool = False
    stalled: float = 0
    shrank_at: float | None = None
    new_dead: int = 0
    dead_grew_at: float | None = None


@dataclass(frozen=True)
class Reading:
    """One queue in a sample. A state that is unknown or does not apply has no count."""

    server: str
    layout: str
    name: str
    id: str
    configured: bool = False
    evident: bool = False
    counts: dict[State, int] = field(default_factory=dict)
    overdue: int | None = None
    error: str | None = None
    backlog: int | None = None
    """What workers could take now: the waiting messages, or in a lone delayed set the overdue ones."""
    heads: tuple[Head, ...] = ()
    trend: Trend | None = None
    workers: int | None = None
    """Live workers, where the framework records them."""
    paused: bool = False
    requeues: bool = True
    """Whether its dead letters can be requeued."""
    elsewhere: tuple[State, ...] = ()

    @classmethod
    def of(cls, queue: Queue, **values: Any) -> "Reading":
        values = {
            "evident": queue.evident,
            "elsewhere": queue.elsewhere,
            "requeues": not queue.refusal(State.DEAD, "requeue"),
            **values,
        }
        return cls(queue.server, queue.layout, queue.name, queue.id, queue.configured, **values)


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
    rate: float | None = None
    """Bytes a minute, as a trend's rate."""


@dataclass(frozen=True)
class Concern:
    """An alert that is firing, in today's numbers."""

    text: str
    since: float


@dataclass(frozen=True)
class Sample:
    """The queues of one server at one instant. With an error, the readings are the last good ones."""

    at: float
    good_at: float | None
    readings: tuple[Reading, ...]
    error: str | None = None
    notes: tuple[str, ...] = ()
    """Trouble that leaves the counts good."""
    took: float = 0
    recorded_at: float | None = None
    """For a worker's own stand-in for a stale sample: when the stored one was taken."""
    vitals: Vitals | None = None
    concerns: dict[str, dict[str, Concern]] = field(default_factory=dict)
    """By queue id, or "" for the server itself; then by rule id."""

    @cached_property
    def by_id(self) -> dict[str, Reading]:
        return {reading.id: reading for reading in self.readings}


@dataclass(frozen=True, slots=True)
class Point:
    """A queue over one step of its history: the highest of each figure, so that spikes survive."""

    at: int
    waiting: int | None = None
    delayed: int | None = None
    active: int | None = None
    dead: int | None = None
    backlog: int | None = None
    oldest: int | None = None
    stalled: int | None = None
    floor: int | None = None
    """The lowest backlog, less operators' doing."""


def digest(value: bytes) -> str:
    """The identity of some bytes. SHA-1, because it is the hash that Redis scripts have."""
    return hashlib.sha1(value, usedforsecurity=False).hexdigest()[:16]


def key_text(key: bytes) -> str:
    r"""A key as text, with \xNN for what cannot be shown. No two keys give the same text."""
    escaped = re.sub(rb"[\x00-\x1f\x7f]|\\(?=x[0-9a-f]{2})", lambda found: b"\\x%02x" % found[0][0], key)
    return escaped.decode(errors="backslashreplace")


SECONDS_RANGE = (10**9, 10**10)
"""Unix times from 2001 to 2286. A number outside it, in either unit, is not taken for a time."""


def unix_time(number: float) -> float | None:
    """Seconds since 1970, if the number is a plausible time in seconds or in milliseconds."""
    low, high = SECONDS_RANGE
    return next((number / unit for unit in (1, 1000) if low * unit <= number < high * unit), None)
