"""The nouns that every room shares."""

import hashlib
import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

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


class Kind(StrEnum):
    """A Redis type, spelled as TYPE answers."""

    LIST = "list"
    ZSET = "zset"


class End(StrEnum):
    """An end of a bin. The left end of a sorted set has the lowest score."""

    LEFT = "left"
    RIGHT = "right"


class Scores(StrEnum):
    """What the scores of a sorted set mean."""

    PRIORITY = "priority"
    SECONDS = "seconds"
    MILLISECONDS = "milliseconds"


@dataclass(frozen=True)
class Bin:
    """One Redis key that holds messages of one state."""

    key: bytes
    kind: Kind
    head: End | None
    """Where the next or oldest message stands. None until somebody has said."""
    scores: Scores | None = None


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

    @cached_property
    def id(self) -> str:
        return digest("\0".join((self.server, self.layout, self.name)).encode())

    @property
    def home(self) -> State:
        """The state that workers take from, and so where a requeue goes."""
        return State.WAITING if State.WAITING in self.bins else State.DELAYED


@dataclass(frozen=True)
class Finding:
    """What discovery learnt about one key. It is remembered, since Redis deletes empty keys."""

    layout: str
    key: bytes
    shape: str


@dataclass(frozen=True, slots=True)
class Entry:
    """One element of a bin, and where it stood when it was read."""

    value: bytes
    index: int
    """Counted from the left, whichever end is the head."""
    length: int
    score: str | None = None
    """As Redis printed it, so that it goes back unrounded."""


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
    error: str | None = None
    time: float | None = None
    """When it was sent, died or is due, whichever its state is about."""


@dataclass(frozen=True, slots=True)
class Guard:
    """A read that must give the expected reply, or the message is left where it is."""

    command: Command
    expect: Argument | None
    reason: str


@dataclass(frozen=True, slots=True)
class Change:
    """What to write as one message leaves its bin. A command's key is its first argument."""

    writes: tuple[Command, ...] = ()
    guards: tuple[Guard, ...] = ()
    stays: bool = False
    """The writes alter the message in place, so it is not removed."""


@dataclass(frozen=True)
class Reading:
    """One queue in a sample. A state that is unknown or does not apply has no count."""

    server: str
    layout: str
    name: str
    id: str
    configured: bool
    counts: dict[State, int] = field(default_factory=dict)
    overdue: int | None = None
    error: str | None = None

    @classmethod
    def blank(cls, queue: Queue) -> "Reading":
        return cls(queue.server, queue.layout, queue.name, queue.id, queue.configured)


@dataclass(frozen=True)
class Sample:
    """The queues of one server at one instant. With an error, the readings are the last good ones."""

    at: float
    good_at: float | None
    readings: tuple[Reading, ...]
    error: str | None = None
    note: str | None = None
    """Why the list of queues may be incomplete."""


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
