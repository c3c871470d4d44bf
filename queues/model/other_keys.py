"""What a key is classified as, the keys that are not queues, and what operators decide about keys."""

from dataclasses import dataclass
from enum import StrEnum

from queues.model.keys import digest
from queues.model.queue import KeyUse, Kind


class KeyClass(StrEnum):
    """What a key is taken to be. All but the first two are listed under Other keys."""

    QUEUE = "Queue"
    UNSURE = "Unsure"
    RATE_LIMITER = "Rate limiter"
    LAST_SEEN = "Last-seen set"
    LEADERBOARD = "Leaderboard"
    CAPPED = "Capped list"
    RESCORED = "Rescored set"
    BOOKKEEPING = "Bookkeeping"
    DECLARED = "Not a queue"
    UNDECIDED = "Undecided"


_USES = {KeyClass.QUEUE: KeyUse.QUEUE, KeyClass.UNSURE: KeyUse.UNSURE}


class KeyAnswer(StrEnum):
    QUEUE = "queue"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Classification:
    """What a key is taken to be, with a sentence that says why."""

    verdict: KeyClass
    evidence: str

    @property
    def use(self) -> KeyUse:
        return _USES.get(self.verdict, KeyUse.OTHER)


@dataclass(frozen=True, slots=True)
class Example:
    key: bytes
    shape: str
    """As in a DiscoveredKey."""
    length: int | None = None


@dataclass(frozen=True)
class KeyGroup:
    """The keys of one pattern and type that share a classification."""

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
    """When it was last checked, which may be minutes ago."""
    verdict: KeyClass
    evidence: str
    family: str | None


@dataclass(frozen=True)
class KeyDecision:
    """An operator or the config says that the keys which match a glob are queues, or are not."""

    pattern: str
    answer: KeyAnswer
    actor: str | None = None
    """None for the config."""
    at: float = 0
