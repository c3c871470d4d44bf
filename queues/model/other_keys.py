"""Keys that have a queue's type and are not watched as queues, and what operators say of keys."""

from dataclasses import dataclass
from enum import StrEnum

from queues.model.keys import digest
from queues.model.queue import Kind


class KeyClass(StrEnum):
    """What such a key is taken to be."""

    RATE_LIMITER = "Rate limiter"
    LAST_SEEN = "Last-seen set"
    LEADERBOARD = "Leaderboard"
    CAPPED = "Capped list"
    RESCORED = "Rescored set"
    BOOKKEEPING = "Bookkeeping"
    DECLARED = "Not a queue"
    UNDECIDED = "Undecided"


class KeyAnswer(StrEnum):
    QUEUE = "queue"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Classification:
    verdict: KeyClass
    evidence: str


@dataclass(frozen=True, slots=True)
class Example:
    key: bytes
    shape: str
    """As in a Finding."""
    length: int | None = None


@dataclass(frozen=True)
class KeyGroup:
    """The keys of one pattern and type that share a judgement."""

    pattern: str
    """A glob. That of a lone key matches only the key."""
    kind: Kind
    classification: Classification
    count: int
    examples: tuple[Example, ...]

    @property
    def id(self) -> str:
        return digest(repr((self.pattern, self.kind, self.classification)).encode())


@dataclass(frozen=True, slots=True)
class OtherKey:
    name: str
    layout: str
    kind: Kind
    length: int | None
    """At the last look, which may be minutes ago."""
    verdict: KeyClass
    evidence: str
    family: str | None


@dataclass(frozen=True)
class KeyDecision:
    """That the keys which match a glob are queues, or are not."""

    pattern: str
    answer: KeyAnswer
    actor: str | None = None
    """None for the config."""
    at: float = 0
